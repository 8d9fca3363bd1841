#pragma once

#include <pybind11/pybind11.h>

#include <string>
#include <vector>

#include "features/headers.hpp"
#include "mail/header.hpp"

namespace spamsvm::bindings {

// Which fields are learned from, and how. `decode` takes the name and the value of each that may
// hold encoded words or raw bytes, and returns the text and the value to use for each.
struct FieldChoice {
    FieldChoice(const std::vector<std::string>& names, std::size_t its_most,
                pybind11::function its_decode);

    bool has(std::string_view name) const;

    std::vector<std::vector<std::string>> names_by_size;
    std::size_t most;
    pybind11::function decode;
};

// The chosen fields of one header, which has to outlive this.
class LearnedFields {
public:
    LearnedFields(const mail::Header& header, const FieldChoice& choice);
    const std::vector<features::Field>& fields() const { return fields_; }

private:
    std::vector<features::Field> fields_;
    pybind11::object decoded_;  // owns what `decode` returned
};

void bind_fields(pybind11::module_& module);

}  // namespace spamsvm::bindings
