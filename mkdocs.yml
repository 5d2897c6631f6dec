# `make docs` builds this. The menu comes from docs/index.md.
site_name: Longgame
site_dir: dist/site
use_directory_urls: false
hooks: [scripts/mkdocs_hooks.py]
not_in_nav: /audits/

theme:
  name: material
  # Its fonts would come from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: black }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # GitHub's anchors, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
