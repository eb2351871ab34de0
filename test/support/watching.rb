# frozen_string_literal: true

# Watches a block, and picks figures out of the report.
module Watching
  def watch(*modules)
    watch = Pf2::Watch.new(*modules)
    yield watch
    @figures = watch.stop.to_h
    watch
  ensure
    watch&.stop
  end

  def row(suffix) = @figures[:methods].find { _1[:name].end_with?(suffix) } || flunk("#{suffix} is not in the report")
  def calls = @figures[:methods].to_h { [_1[:name][/[#.][^#.]+\z/], _1[:calls]] }
  def line_counts(suffix) = row(suffix)[:lines].map { _1[:count] }

  def branches(suffix) = row(suffix)[:branches].map { [_1[:test], outcomes(_1)] }
  def outcomes(branch) = branch[:outcomes].to_h { _1.values_at(:label, :count) }

  def truth(yes, negative) = { "true" => yes, "false" => negative }
end
