# `mkdocs serve` shows the manual as a site, and `mkdocs build` writes it to site/.
# It needs no network, but its search works only when it is served, and not from files.
site_name: dinocards
site_description: Reinforcement-learning environments for two dinosaur card games
strict: true
use_directory_urls: false
hooks:
  - docs/site/pages.py
watch: [README.md, CHANGELOG.md, agents, dinocards, envs, notebooks]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Paths start at the root of the repository: see docs/site/pages.py.
nav:
  - Home: README.md
  - First steps:
      - Tutorial: docs/tutorial.md
      - Glossary: docs/glossary.md
      - Common errors: docs/errors.md
  - The games:
      - Very Bad Lands: docs/very_bad_lands.md
      - Super Tooth: docs/super_tooth.md
      - Rulesets: docs/rulesets.md
  - Environments:
      - Choosing an interface: docs/environments.md
      - Games and batches: docs/batches.md
      - Histories: docs/history.md
      - Language models: docs/language_models.md
      - OpenSpiel: docs/open_spiel.md
  - Agents and training:
      - Agents: docs/agents.md
      - Training: docs/training.md
      - Self-play: docs/selfplay.md
      - Algorithms: docs/algorithms.md
      - Tasks: docs/tasks.md
      - Evaluation: docs/evaluation.md
      - Exploitability: docs/exploitability.md
      - Replays: docs/replays.md
  - Measurements:
      - Results: docs/results.md
      - Performance: docs/performance.md
      - Strength: docs/strength.md
      - Benchmarking: docs/benchmarking.md
  - Reference:
      - API: docs/api.md
      - Command line: docs/cli.md
      - File formats: docs/formats.md
      - Limits: docs/limits.md
      - Changelog: CHANGELOG.md
  - Notebooks:
      - Overview: notebooks/README.md
      - A tour: notebooks/1_tour.ipynb
      - Stable-Baselines3: notebooks/2_stable_baselines3.ipynb
      - Self-play: notebooks/3_self_play.ipynb
      - A lost game: notebooks/4_lost_game.ipynb
      - Throughput: notebooks/5_throughput.ipynb
      - The strongest Dinosaur: notebooks/6_strongest_dinosaur.ipynb
      - What memory is worth: notebooks/what_memory_is_worth.ipynb
  - Contributing:
      - Architecture: docs/architecture.md
      - Adding a game: docs/adding_a_game.md

theme:
  name: material
  font: false # the site loads nothing from other hosts
  icon:
    logo: material/cards-playing
  palette:
    primary: teal
    accent: deep orange
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.top
    - search.highlight
    - toc.follow
extra_css:
  - docs/site/style.css

# Only what a code host renders too.
markdown_extensions:
  - tables
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search:
      separator: '[\s\-.,:()]+' # so that `arena` finds `agents.arena`
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions:
              - docs/site/signatures.py
            filters: public
            members_order: [__all__, source]
            group_by_category: false
            heading_level: 3
            merge_init_into_class: true
            docstring_options: {ignore_init_summary: true}
            separate_signature: true
            line_length: 80
            show_signature_annotations: true
            signature_crossrefs: true
            show_attribute_values: false
            show_bases: false
            show_object_full_path: true
            show_root_toc_entry: false
            show_source: false
            show_symbol_type_heading: true
            docstring_section_style: list
