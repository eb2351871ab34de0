# frozen_string_literal: true

class Report
  # Pure Ruby, so it keeps the GVL until the VM takes it away, 100 ms at a time.
  def self.checksum(rounds)
    sum = 0
    sum = ((sum * 31) + rounds) % 1_000_003 while (rounds -= 1).positive?
    sum
  end
end
