AllCops:
  # The newest that RuboCop 1.39 parses.
  TargetRubyVersion: 3.2
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - "{node_modules,pkg,target,tmp,vendor}/**/*"

Gemspec/RequiredRubyVersion:
  Enabled: false

Layout/LineLength:
  Max: 120

# A benchmark or test often times or profiles a block that does nothing.
Lint/EmptyBlock:
  Exclude: ["benches/**/*", "test/**/*"]

Metrics/AbcSize:
  Max: 25
  CountRepeatedAttributes: false
  Exclude: ["test/**/*_test.rb"]

Metrics/BlockLength:
  CountAsOne: [array, hash, heredoc]
  Exclude: ["*.gemspec", "Rakefile", "rakelib/*.rake"]

Metrics/ClassLength:
  Max: 150
  CountAsOne: [array, hash, heredoc]
  Exclude: ["test/**/*_test.rb"]

Metrics/CyclomaticComplexity:
  Max: 9

Metrics/MethodLength:
  Max: 18
  CountAsOne: [array, hash, heredoc]

Metrics/ModuleLength:
  Max: 150
  CountAsOne: [array, hash, heredoc]

Metrics/ParameterLists:
  CountKeywordArgs: false

Metrics/PerceivedComplexity:
  Max: 10

# Ruby 3.3.0 rejects an anonymous block argument that is used inside a block.
Naming/BlockForwarding:
  Enabled: false

Naming/MethodParameterName:
  AllowedNames: [as, at, by, db, fd, id, in, io, ms, ns, of, on, to]

Naming/VariableNumber:
  CheckMethodNames: false
  CheckSymbols: false

Style/Documentation:
  Exclude: ["benches/**/*", "examples/**/*", "test/**/*"]

Style/FormatStringToken:
  Enabled: false

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
