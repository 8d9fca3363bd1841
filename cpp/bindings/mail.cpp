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

using Name = std::string_view;

py::object has_field(const Header& header, Name name) {
    return py::bool_(header.first(name).has_value());
}

py::object raw_value(const Header& header, Name name) {
    return py::bytes(header.first(name).value_or(""));
}

py::object line_of(const Header& header, Name name) {
    return py::bytes(mail::on_one_line(header.first(name).value_or("")));
}

py::object values_of(const Header& header, Name name) {
    py::list values;
    for (std::size_t k = 0; k < header.size(); ++k) {
        if (header.is_named(k, name)) values.append(py::bytes(header.value(k)));
    }
    return std::move(values);
}

// Each message has some 25 fields looked up, and pybind11's dispatch would take longer than they do.
template <py::object (*look_up)(const Header&, Name)>
void def_look_up(py::handle type, const char* method) {
    const auto call = [](PyObject* self, PyObject* name) -> PyObject* {
        auto held = reinterpret_cast<py::detail::instance*>(self)->get_value_and_holder();
        if (!held.holder_constructed() || !PyBytes_Check(name))
            return PyErr_Format(PyExc_TypeError, "expected a header and the bytes of a name");
        try {
            const auto bytes = py::reinterpret_borrow<py::bytes>(name);
            return look_up(*held.value_ptr<Header>(), bytes_in(bytes)).release().ptr();
        } catch (const std::exception&) {
            return PyErr_NoMemory();  // nothing else can fail
        }
    };
    static PyMethodDef definition{method, call, METH_O, nullptr};
    type.attr(method) = py::reinterpret_steal<py::object>(
        PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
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
    py::class_<Header> fields(module, "Fields");
    fields.def(py::init(&read_header))
        .def("body_start", &Header::body_start)
        .def("add", &Header::add)
        .def("fields", &fields_of);
    def_look_up<has_field>(fields, "__contains__");
    def_look_up<raw_value>(fields, "raw");
    def_look_up<line_of>(fields, "line");
    def_look_up<values_of>(fields, "all");
}

}  // namespace spamsvm::bindings
