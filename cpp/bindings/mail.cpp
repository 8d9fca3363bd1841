// spamsvm.mail._native: the loops that every byte of a message goes through.
#include <pybind11/pybind11.h>

#include "bindings/bytes.hpp"
#include "mail/header.hpp"
#include "mail/lines.hpp"
#include "text/search.hpp"

namespace spamsvm::bindings {
namespace {

using mail::Header;

py::bytes with_plain_lines(const py::bytes& data, std::size_t most_repairs) {
    const auto ended = mail::with_lf_line_ends(bytes_in(data));
    const auto unquoted = mail::with_from_unquoted(ended ? *ended : bytes_in(data), most_repairs);
    return unquoted ? py::bytes(*unquoted) : ended ? py::bytes(*ended) : data;
}

py::ssize_t find(std::string_view data, const py::bytes& wanted, std::size_t start,
                 std::size_t end) {
    return static_cast<py::ssize_t>(text::find(data.substr(0, end), bytes_in(wanted), start));
}

std::size_t count(const py::bytes& data, const py::bytes& wanted) {
    const std::string_view text = bytes_in(data), piece = bytes_in(wanted);
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text::find(text, piece, at)) != text.npos; ++at) ++found;
    return found;
}

// The bytes that are not ASCII.
std::uint32_t count_foreign(const py::bytes& data) {
    std::uint32_t found = 0;
    for (const char c : bytes_in(data)) found += static_cast<unsigned char>(c) >> 7;
    return found;
}

Header read_header(const py::bytes& data, std::size_t start, std::size_t end, std::size_t bytes,
                   std::size_t field_bytes) {
    const std::string_view text = bytes_in(data).substr(0, end);
    return {text.substr(std::min(start, text.size())), {bytes, field_bytes}};
}

py::list values_of(const Header& header, const py::bytes& name) {
    py::list values;
    for (std::size_t k = 0; k < header.size(); ++k) {
        if (header.is_named(k, bytes_in(name))) values.append(py::bytes(header.value(k)));
    }
    return values;
}

py::list fields_of(const Header& header) {
    py::list fields;
    for (std::size_t k = 0; k < header.size(); ++k)
        fields.append(py::make_tuple(py::bytes(header.name(k)), py::bytes(header.value(k))));
    return fields;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.doc() = "Finding lines and fields in C++. spamsvm.mail.mime is its front.";
    module.def("with_plain_lines", &with_plain_lines);
    module.def("find", &find);
    module.def("count", &count);
    module.def("count_foreign", &count_foreign);
    py::class_<Header>(module, "Fields")
        .def(py::init(&read_header))
        .def("body_start", &Header::body_start)
        .def("add", &Header::add)
        .def("__contains__",
             [](const Header& self, const py::bytes& name) {
                 return self.first(bytes_in(name)).has_value();
             })
        .def("raw",
             [](const Header& self, const py::bytes& name) {
                 return py::bytes(self.first(bytes_in(name)).value_or(""));
             })
        .def("line",
             [](const Header& self, const py::bytes& name) {
                 return py::bytes(mail::on_one_line(self.first(bytes_in(name)).value_or("")));
             })
        .def("all", &values_of)
        .def("fields", &fields_of);
}

}  // namespace spamsvm::bindings
