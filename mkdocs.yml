site_name: srllm
site_description: Test whether a sentence's structure helps a language model.
# The built site then also opens from the disk, with no server.
use_directory_urls: false
theme:
  name: readthedocs
  navigation_depth: 2
  hljs_languages: [yaml]
extra_css: [tables.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - README.md
  - Get started:
      - concepts.md
      - tutorial.md
  - Guides:
      - guides/own-task.md
      - guides/study.md
      - guides/prompting.md
      - guides/training.md
      - guides/parsing.md
      - guides/train-a-parser.md
      - guides/coreference.md
      - guides/simplify.md
      - guides/scoring.md
      - guides/python.md
      - guides/hardware.md
      - guides/hub.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/recipes.md
      - reference/runs.md
      - reference/tasks.md
      - reference/statistics.md
      - reference/parsers.md
      - reference/descriptions.md
      - reference/models.md
      - reference/splitting.md
      - reference/tables.md
      - reference/formats.md
      - reference/metrics.md
      - reference/checks.md
      - reference/limits.md
  - Evidence:
      - evidence/README.md
      - evidence/paws.md
      - evidence/statistics.md
      - evidence/parsers.md
      - evidence/structures.md
      - evidence/coreference.md
      - evidence/simplification.md
      - evidence/scorers.md
      - evidence/training.md
      - evidence/hardware.md
      - evidence/papers.md
