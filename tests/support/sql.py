"""A small database schema."""

from srllm.metrics.sql import Column, Schema, Table

SHELTER = Schema(
    "shelter",
    (
        Table("Person", (Column("id", "number"), Column("name"), Column("age", "number")), ("id",)),
        Table("pet", (Column("id", "number"), Column("kind"), Column("owner", "number")), ("id",)),
        Table("visit", (Column("payer", "number"), Column("day", "time"), Column("fee ($)")), ("payer", "day")),
    ),
    ((("pet", "owner"), ("Person", "id")), (("visit", "payer"), ("pet", "owner"))),
)
