instruction: Which section of the news does this article belong to?
inputs: [text]
labels: {0: World, 1: Sports, 2: Business, 3: Sci/Tech}
dataset: fancyzhx/ag_news
layout: ag_news
overlap: drop
credit: AG News (Zhang et al. 2015)
license: research and other non-commercial use
