package quest

import (
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/about"
)

// TextAttr is the one attribute of a person's answer.
const TextAttr = "text"

// said returns a person's answer as a record. It need not match the query.
func said(answer about.Answer) Answer {
	var source Handle
	copy(source[:], answer.ID[:])
	record := Record{Attrs: filter.Attrs{TextAttr: filter.String(answer.Text)}}
	return Answer{ID: idOf(source, record), Record: record, Message: answer.Message}
}
