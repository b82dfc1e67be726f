project:
  output-dir: _docs

website:
  title: "rgml"
  site-url: "/"
  description: "Machine learning on random graphs"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
