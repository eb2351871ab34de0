# frozen_string_literal: true

# Loaded by the programs that Families runs.
require_relative "measuring"

%w[first second third child grandchild thread last].each do |name|
  Object.class_eval <<~RUBY, __FILE__, __LINE__ + 1
    def work_#{name}(milliseconds = 40)  # def work_first(milliseconds = 40)
      log_work(:#{name}, milliseconds)   #   log_work(:first, milliseconds)
    end                                  # end
  RUBY
end

def log_work(name, milliseconds)
  start = Measuring.cpu_ms
  Measuring.burn(milliseconds)
  File.write(ENV.fetch("WORK_LOG"), "#{name} #{Measuring.cpu_ms - start}\n", mode: "a")
end

def await(path) = (sleep 0.01 until File.exist?(path))
def ruby(source) = [RbConfig.ruby, "-r#{__FILE__}", "-e", source]
