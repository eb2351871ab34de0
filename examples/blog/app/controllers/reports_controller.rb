# frozen_string_literal: true

class ReportsController < ActionController::Base
  def show
    render plain: Report.checksum(20_000_000)
  end
end
