// Numbers, paragraphs and tables laid out for people.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace manychain {

/// What stands for NaN in all of these is "-".
std::string with_decimals(double value, int decimals);

/// Rounded to a whole number, as "65,536".
std::string with_commas(double value);

/// "1 chain", "2,048 chains".
std::string counted(double count, std::string_view noun);

/// With the digits that show differences of a hundredth of `spread`, whatever the value's offset and units. Values of
/// one spread get the same decimals.
std::string to_resolution(double value, double spread);

std::string joined(const std::vector<std::string>& items, std::string_view separator);

/// The items of all the lists, which commas or spaces separate.
std::vector<std::string> split_at_commas(const std::vector<std::string>& lists);

/// Breaks at spaces into lines of at most `width`, each but the first opened by `indent` spaces.
std::string wrapped(std::string_view text, std::size_t width, std::size_t indent = 0);

using TextRow = std::vector<std::string>;

/// Aligns the first column left and the others right.
std::string aligned(const std::vector<TextRow>& rows);

}  // namespace manychain
