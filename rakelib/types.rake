# frozen_string_literal: true

desc "Check the RBS signatures and the JavaScript's JSDoc types"
task :types do
  sh "rbs -I sig validate"
  sh "npm run --silent typecheck"
end
