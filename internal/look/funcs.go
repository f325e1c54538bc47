package look

import "html/template"

// Funcs are what every template may call.
func Funcs() template.FuncMap { return template.FuncMap{} }
