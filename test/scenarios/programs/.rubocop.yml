inherit_from: ../../../.rubocop.yml

# These programs do odd things on purpose.
Lint/UnreachableLoop:
  Enabled: false

Style/DocumentDynamicEvalDefinition:
  Enabled: false

Style/StringConcatenation:
  Enabled: false

Style/SymbolProc:
  Enabled: false
