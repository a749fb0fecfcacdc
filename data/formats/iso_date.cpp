#include "data/formats/iso_date.hpp"

namespace equipde {
namespace {

/// Takes a text apart from its start, and remembers whether a number was amiss.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool skip(std::string_view word) {
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  [[nodiscard]] bool at_digit() const { return !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; }

  int number(int least_digits, int most_digits, int largest) {
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits) {
      value = 10 * value + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    failed_ = failed_ || digits < least_digits || value > largest;
    return value;
  }

  [[nodiscard]] bool took_all() const { return !failed_ && text_.empty(); }

 private:
  std::string_view text_;
  bool failed_ = false;
};

void add_time(Scanner& text, IsoDate& date) {
  date.whole += std::chrono::hours(text.number(1, 2, 24));
  if (text.skip(":")) date.whole += std::chrono::minutes(text.number(2, 2, 59));
  if (text.skip(":")) date.whole += std::chrono::seconds(text.number(2, 2, 60));
  if (!text.skip(".") && !text.skip(",")) return;
  for (double scale = 10; text.at_digit(); scale *= 10) date.fraction += text.number(1, 1, 9) / scale;
}

void remove_zone(Scanner& text, IsoDate& date) {
  text.skip(" ");
  date.has_zone = text.skip("Z") || text.skip("UTC");
  const bool is_east = text.skip("+");
  if (!is_east && !text.skip("-")) return;
  date.has_zone = true;
  std::chrono::minutes offset = std::chrono::hours(text.number(2, 2, 23));
  if (text.skip(":") || text.at_digit()) offset += std::chrono::minutes(text.number(2, 2, 59));
  date.whole -= is_east ? offset : -offset;
}

}  // namespace

std::optional<IsoDate> parse_iso_date(std::string_view written) {
  Scanner text(written);
  const std::chrono::year year(text.number(4, 4, 9999));
  if (!text.skip("-")) return std::nullopt;
  const int month = text.number(2, 2, 12);
  const bool has_day = text.skip("-");
  const std::chrono::year_month_day day = year / month / (has_day ? text.number(2, 2, 31) : 1);
  if (!day.ok()) return std::nullopt;
  IsoDate date{std::chrono::sys_days(day)};
  if (has_day && (text.skip("T") || text.skip(" "))) {
    add_time(text, date);
    remove_zone(text, date);
  }
  return text.took_all() ? std::optional(date) : std::nullopt;
}

}  // namespace equipde
