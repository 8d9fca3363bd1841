#include "html/quantity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "text/ascii.hpp"

namespace spamsvm::html {
namespace {

using namespace text;

constexpr float largest = 1e9f;
constexpr int deepest_brackets = 32;

// clang-format off
constexpr std::pair<std::string_view, Length> units[] = {
    {"px", {1}}, {"", {1}}, {"pt", {96.0f / 72}}, {"em", {0, 1}}, {"rem", {default_font_pixels}},
    {"ex", {0, 0.5f}}, {"ch", {0, 0.5f}}, {"pc", {16}}, {"in", {96}}, {"cm", {96 / 2.54f}},
    {"mm", {96 / 25.4f}}, {"q", {96 / 101.6f}},
    {"vw", {window_width / 100}}, {"vmax", {window_width / 100}},
    {"vh", {window_height / 100}}, {"vmin", {window_height / 100}}};
// clang-format on

float bounded(float number) { return std::clamp(number, -largest, largest); }

Length times(Length length, float factor) {
    return {bounded(length.pixels * factor), bounded(length.ems * factor)};
}

// Reads an expression by recursive descent. Any error makes the whole of it invalid.
class Calculator {
public:
    Calculator(std::string_view text, Length whole) : rest_(text), whole_(whole) {}

    std::optional<Length> result() {
        const Value value = operand(0);
        return is_valid_ && trimmed(rest_).empty() ? std::optional(value.length) : std::nullopt;
    }

private:
    struct Value {
        Length length;
        bool has_unit = false;
    };

    Value sum(int depth) {
        Value total = product(depth);
        while (is_valid_) {
            const float sign = take("+") ? 1.0f : take("-") ? -1.0f : 0.0f;
            if (sign == 0) break;
            is_valid_ = !rest_.empty() && is_space(rest_[0]);
            const Value term = product(depth);
            is_valid_ &= term.has_unit == total.has_unit;
            total.length = {bounded(total.length.pixels + sign * term.length.pixels),
                            bounded(total.length.ems + sign * term.length.ems)};
        }
        return total;
    }

    Value product(int depth) {
        Value total = operand(depth);
        while (is_valid_) {
            const bool divides = take("/");
            if (!divides && !take("*")) break;
            Value factor = operand(depth);
            if (factor.has_unit && !divides) std::swap(total, factor);
            is_valid_ &= !factor.has_unit;
            const float number = factor.length.pixels;
            const float inverse = std::abs(number) * largest < 1 ? largest : 1 / number;
            total.length = times(total.length, divides ? inverse : number);
        }
        return total;
    }

    Value operand(int depth) {
        is_valid_ &= depth < deepest_brackets;
        if (!is_valid_) return {};
        Value value;
        if (take("calc(") || (depth > 0 && take("("))) {
            value = sum(depth + 1);
        } else if (const bool is_min = take("min("); is_min || take("max(")) {
            value = sum(depth + 1);
            while (is_valid_ && take(",")) value = extreme(is_min, value, sum(depth + 1));
        } else if (take("clamp(")) {
            const Value least = sum(depth + 1);
            is_valid_ &= take(",");
            const Value wanted = sum(depth + 1);
            is_valid_ &= take(",");
            value = extreme(false, least, extreme(true, wanted, sum(depth + 1)));
        } else {
            return number();
        }
        is_valid_ &= take(")");
        return value;
    }

    Value extreme(bool is_min, Value a, Value b) {
        is_valid_ &= a.has_unit == b.has_unit;
        return (a.length.in_pixels() < b.length.in_pixels()) == is_min ? a : b;
    }

    Value number() {
        const std::optional<Quantity> given = parse_quantity(rest_);
        is_valid_ &= given.has_value();
        if (!given) return {};
        rest_ = given->unit;
        std::size_t size = 0;
        while (size < rest_.size() && (is_alpha(rest_[size]) || rest_[size] == '%')) ++size;
        const std::string_view unit = rest_.substr(0, size);
        rest_.remove_prefix(size);
        if (unit == "%") return {times(whole_, given->number / 100), true};
        for (const auto& [name, length] : units) {
            if (unit == name) return {times(length, given->number), size > 0};
        }
        is_valid_ = false;
        return {};
    }

    bool take(std::string_view token) {
        while (!rest_.empty() && is_space(rest_[0])) rest_.remove_prefix(1);
        if (!starts_with(rest_, token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    std::string_view rest_;
    Length whole_;
    bool is_valid_ = true;
};

// Reads digits with a sign and a decimal point.
std::optional<Quantity> parse_decimal(std::string_view value) {
    const bool negative = starts_with(value, "-");
    std::size_t at = negative || starts_with(value, "+");
    float number = 0, place = 1;
    bool has_digits = false, in_fraction = false;
    for (; at < value.size() && (is_digit(value[at]) || value[at] == '.'); ++at) {
        if (value[at] == '.') {
            in_fraction = true;
            continue;
        }
        const auto digit = static_cast<float>(value[at] - '0');
        number = in_fraction ? number + digit * (place /= 10) : bounded(number * 10 + digit);
        has_digits = true;
    }
    if (!has_digits) return std::nullopt;
    return Quantity{negative ? -number : number, value.substr(at)};
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view value) {
    const std::optional<Quantity> given = parse_decimal(value);
    if (!given || !starts_with(given->unit, "e")) return given;
    const std::optional<Quantity> exponent = parse_decimal(given->unit.substr(1));
    if (!exponent) return given;
    const float scale = std::pow(10.0f, std::clamp(exponent->number, -20.0f, 20.0f));
    return Quantity{bounded(given->number * scale), exponent->unit};
}

std::optional<Length> parse_length(std::string_view value, Length whole) {
    if (value.empty() || (is_alpha(value[0]) && value.back() != ')')) return std::nullopt;
    return Calculator(value, whole).result();
}

}  // namespace spamsvm::html
