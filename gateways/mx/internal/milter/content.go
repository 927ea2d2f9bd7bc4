package milter

import (
	"errors"
	"io"
	"strings"

	"github.com/emersion/go-milter"

	"example.org/ums/gateways/mx/internal/header"
)

// maxValue keeps a field, with its name, within the packet that libmilter takes.
const maxValue = milter.MaxBodyChunk - 1024

// asValue makes a field's value what filters expect: a C string with LF at its folds.
var asValue = strings.NewReplacer("\r\n", "\n", "\x00", " ")

// check sends the message. What cannot go as header goes as body, so that the
// filter misses nothing.
func (f *filter) check(id string, h header.Header, open func() io.Reader) error {
	if !f.listening() {
		return nil
	}
	if _, err := f.fields(header.Header{Raw: f.outcome.Fields}); err != nil {
		return err
	}
	sent, err := f.fields(h)
	if err != nil {
		return err
	}
	if err := f.step(milter.CodeEOH, []string{"i", id}, f.session.HeaderEnd); err != nil {
		return err
	}
	if sent == len(h.Raw) && !h.Cut {
		sent += len("\r\n")
	}
	body := open()
	if _, err := io.CopyN(io.Discard, body, int64(sent)); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for chunk := make([]byte, milter.MaxBodyChunk); f.listening(); {
		n, _ := io.ReadFull(body, chunk) // It is in memory, and can only end.
		if n == 0 {
			break
		}
		if err := f.step(milter.CodeBody, nil, func() (*milter.Action, error) { return f.session.BodyChunk(chunk[:n]) }); err != nil {
			return err
		}
	}
	return f.step(milter.CodeEOB, []string{"i", id}, func() (*milter.Action, error) {
		changes, action, err := f.session.End()
		for _, change := range changes {
			f.outcome.take(change)
		}
		return action, err
	})
}

// fields sends those that h starts with, and returns how many bytes of h they are.
func (f *filter) fields(h header.Header) (sent int, err error) {
	for field := range h.Fields() {
		if field.Name == nil || len(field.Value) > maxValue {
			break
		}
		value := asValue.Replace(strings.TrimPrefix(string(field.Value), " "))
		err := f.step(milter.CodeHeader, nil, func() (*milter.Action, error) { return f.session.HeaderField(string(field.Name), value) })
		if err != nil {
			return 0, err
		}
		sent += field.Size
	}
	return sent, nil
}

// take notes a change that leaves the message as it was received. A filter that
// finds a field of its own kind there already asks to change that one; such a
// field is added instead, or a sender could suppress it by forging it.
func (o *Outcome) take(change milter.ModifyAction) {
	switch change.Code {
	case milter.ActQuarantine:
		o.Quarantine = true
	case milter.ActAddHeader, milter.ActInsertHeader:
		o.add(change.HeaderName, change.HeaderValue)
	case milter.ActChangeHeader:
		if change.HeaderValue != "" && strings.HasPrefix(strings.ToLower(change.HeaderName), "x-") {
			o.add(change.HeaderName, change.HeaderValue)
		}
	}
}

// add writes a field so that no line of its value can begin another, or end the header.
func (o *Outcome) add(name, value string) {
	if !header.IsName([]byte(name)) {
		return
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\r' || r == '\n' }) {
		switch {
		case strings.TrimSpace(line) == "":
		case line[0] == ' ' || line[0] == '\t':
			lines = append(lines, line)
		default:
			lines = append(lines, " "+line)
		}
	}
	o.Fields = append(o.Fields, name+":"+strings.Join(lines, "\r\n")+"\r\n"...)
}
