# frozen_string_literal: true

# Prints the CPU milliseconds of each round of calls, allocation, hashing and sorting.
# Baselines hold its timing, so any change to the work makes every stored baseline wrong.

return unless $PROGRAM_NAME == __FILE__

15.times do
  start = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond)
  10.times do
    words = Array.new(2000) { |index| "word #{index * 7919 % 1009}" }
    words.tally.sort_by { |word, count| [count, word] }.sum { |word, count| word.upcase.size * count }
  end
  puts Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond) - start
end
