# frozen_string_literal: true

require "test_helper"

# Runs the README's examples as they are printed.
class ReadmeTest < Pf2::TestCase
  README = File.read("#{ROOT}/README.md", encoding: "UTF-8")

  def setup
    File.write("#{dir}/app.rb", "def busy = 3_000_000.times { _1 * 2 }\nbusy\n")
    File.write("#{dir}/pf2", "#!/bin/sh\nexec #{RbConfig.ruby} #{ROOT}/exe/pf2 \"$@\"\n", perm: 0o755)
  end

  def test_a_whole_program
    commands = example("pf2 run")
    [commands, commands.sub(/\A.*# or: /, "")].each { assert_match(/Object#busy/, shell(_1)) }
  end

  def test_a_part_of_a_program
    File.write("#{dir}/part.rb", example("Pf2.start"))

    assert_match(/Array#sort/, shell("ruby part.rb"))
    assert_path_exists "#{dir}/sort.html"
  end

  def test_the_middleware
    File.write("#{dir}/config.ru", "#{example("config.ru")}run ->(_) { [200, {}, [sleep(0.6).to_s]] }\n")
    shell(%(ruby -rrack -rrack/mock -e 'Rack::MockRequest.new(Rack::Builder.parse_file("config.ru")).get("/")'))

    assert_operator total_ms(Pf2::Profile.load(Dir["#{dir}/**/*.json*"].first), under: "Kernel#sleep"), :>, 500
  end

  def test_the_rake_task
    File.write("#{dir}/Rakefile", example("Rakefile"))
    shell("ruby -S rake perf:update")
    File.write("#{dir}/app.rb", "def slower = 30_000_000.times { _1 * 2 }\nslower\n", mode: "a")

    assert_match(/Object#slower/, shell("! ruby -S rake perf"))
  end

  def test_every_link_in_the_docs_leads_to_a_file
    links = Dir["#{ROOT}/{,docs/}*.md"].flat_map do |page|
      targets = File.read(page, encoding: "UTF-8").scan(/\]\((?!http|#)([^)#]+)/).flatten
      targets.map { File.expand_path(_1, File.dirname(page)) }
    end

    refute_empty links
    assert_empty links.reject { File.exist?(_1) }
  end

  private

  def example(text) = README.scan(/^```(?:ruby|sh)\n(.*?)^```/m).flatten.find { _1.include?(text) }

  def shell(commands)
    path = [dir, RbConfig::CONFIG["bindir"], ENV.fetch("PATH")].join(":")
    result = run_command("sh", "-ec", commands, env: { "PATH" => path })
    assert_predicate result.status, :success?, result.out + result.err
    result.out
  end
end
