- id: testmend-validate
  name: testmend validate
  description: Refuse a commit that weakens or games the tests
  entry: testmend validate --git HEAD --fail-on reject
  language: rust
  pass_filenames: false
  files: \.(dart|[cm]?[jt]sx?|ya?ml|json|snap)$
