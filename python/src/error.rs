//! The library's errors as Python's exceptions.

use bulkcast::{Error, io};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(bulkcast._errors, RowError);
pyo3::import_exception!(bulkcast._errors, BackendError);

/// The exception for an error whose rows are the caller's.
pub fn raise(error: Error) -> PyErr {
    raise_at(error, |_, row| vec![row])
}

/// The exception for an error. `index(argument, row)` finds a bad row in the caller's array.
pub fn raise_at(error: Error, index: impl FnOnce(&str, usize) -> Vec<usize>) -> PyErr {
    let (object, cause) = match &error {
        Error::Object { object, cause, .. } => (Some(*object), &**cause),
        _ => (None, &error),
    };
    match *cause {
        Error::Invalid { array, row, fault, .. } => {
            let argument = match array {
                "starts" => "origins",
                "mins" => "lo",
                "maxs" => "hi",
                "ignore_objects" => "ignore_object",
                "ignore_instances" => "ignore_instance",
                same => same,
            };
            RowError::new_err((argument, index(argument, row), fault.to_string(), object))
        }
        Error::TooLarge(_) => PyMemoryError::new_err(error.to_string()),
        Error::Unavailable(_) | Error::Device(_) | Error::Unsupported(_) => {
            BackendError::new_err(error.to_string())
        }
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// A message about a file, with Python's keywords in place of the command's flags.
pub fn with_keywords(message: &impl ToString) -> String {
    let names = [
        (" (--scene-columns, if the command reads rows too)", ""),
        (" --radius", " radius="),
        (" --columns", " columns="),
        (" --skip-invalid", " skip_invalid=True"),
    ];
    names.iter().fold(message.to_string(), |text, (flag, keyword)| text.replace(flag, keyword))
}

/// The exception for a file that could not be read.
pub fn raise_for_file(error: io::Error) -> PyErr {
    let message = with_keywords(&error);
    match error.kind() {
        io::ErrorKind::Io(std::io::ErrorKind::OutOfMemory) => PyMemoryError::new_err(message),
        io::ErrorKind::Io(kind) => std::io::Error::new(kind, message).into(),
        _ => PyValueError::new_err(message),
    }
}

/// The exception for a keyword that a query does not have.
pub fn unknown_option(name: &str) -> PyErr {
    PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))
}

/// The choice that `value` names.
pub fn choose<T: Copy>(name: &str, value: &Bound<PyAny>, choices: &[(&str, T)]) -> PyResult<T> {
    let given = value.extract::<&str>().ok();
    if let Some(&(_, choice)) = choices.iter().find(|&&(word, _)| Some(word) == given) {
        return Ok(choice);
    }
    let words: Vec<_> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
    let (words, value) = (words.join(", "), value.repr()?);
    Err(PyValueError::new_err(format!("`{name}` must be one of {words}, not {value}")))
}

/// `value`, if it is a boolean.
pub fn flag(name: &str, value: &Bound<PyAny>) -> PyResult<bool> {
    value.extract().map_err(|_| PyTypeError::new_err(format!("`{name}` must be True or False")))
}
