site_name: weaklabel
site_description: Tag, search and localise actions in untrimmed video, learning from tags or descriptions alone.
strict: true
theme:
  name: readthedocs
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - literate-nav
  - mkdocstrings:
      handlers:
        python:
          options:
            # Inspection would import the kernels for every instruction set, including those that the CPU lacks.
            allow_inspection: false
            heading_level: 3
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_source: false
            filters: ["!^_", "!^(to_arrays|restore)$"]
            merge_init_into_class: true
markdown_extensions:
  - toc: {permalink: true}

# A wildcard takes the matching pages that are not listed yet, so a new page needs no entry.
nav:
  - index.md
  - Guide:
      - tutorial.md
      - files.md
      - report.md
      - long-runs.md
      - datasets.md
      - api.md
      - contributing.md
  - Models and configuration:
      - "*.md"
  - Benchmarks:
      - benchmarks/*.md
