package webhook

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
)

// object is a JSON object whose values have yet to be looked at.
type object map[string]json.RawMessage

func parseJSON(text string) (received, error) {
	if err := checkStructured(text); err != nil {
		return received{}, err
	}
	var top object
	err := json.Unmarshal([]byte(text), &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return received{}, wire.Invalid.Errorf("the JSON is malformed at byte %d: %v", syntax.Offset, err)
	} else if err != nil {
		return received{}, wire.Invalid.Errorf(`the JSON must be one object, as in {"subject": "Build", "text": "It passed."}`)
	}
	// A provider's event may wrap its message in data, and that in payload.
	for _, wrapper := range []string{"data", payloadName} {
		if inner := top.child(wrapper); inner != nil && top.fields().first(textNames...) == "" && top.fields().first(subjectNames...) == "" {
			top = inner
		}
	}
	f := top.fields()
	textless := f.first(textNames...) == ""
	for name, value := range top {
		if textless && (value[0] == '[' || value[0] == '{') && slices.Contains(textNames, plain(name)) {
			return received{}, wire.Invalid.Errorf("the JSON's %.40q must be a string", name)
		}
	}
	delete(f, payloadName)
	f.add("from", scalar(top.child("from")["phone_number"]))
	for _, media := range top.children("media") {
		f.add("mediaurl", scalar(media["url"]))
	}
	if lines := slackLines(f.first(textNames...), top); len(lines) > 0 {
		f["text"] = lines
	}
	return f.message(nil)
}

// scalar returns a string, or a number or truth value as it is spelled, or else nothing.
func scalar(value json.RawMessage) (text string) {
	if len(value) > 0 && !strings.ContainsRune(`"{[n`, rune(value[0])) {
		return string(value)
	}
	_ = json.Unmarshal(value, &text) // Any other value leaves it empty.
	return text
}

func (o object) fields() fields {
	f := fields{}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		f.add(name, scalar(o[name]))
	}
	return f
}

func (o object) child(name string) (inner object) {
	_ = json.Unmarshal(o[name], &inner) // Any other value leaves it nil.
	return inner
}

func (o object) children(name string) (all []object) {
	_ = json.Unmarshal(o[name], &all) // Any other value leaves it empty.
	return all
}

// slackLines returns a text, and then what is in the blocks and attachments of a
// message for Slack. Their markup stays as it is.
func slackLines(text string, message object) (lines []string) {
	add := func(line string) {
		if line != "" && (line != text || len(lines) == 0) {
			lines = append(lines, line)
		}
	}
	addBlocks := func(in object) {
		for _, block := range in.children("blocks") {
			add(scalar(block.child("text")["text"]))
			for _, piece := range slices.Concat(block.children("fields"), block.children("elements")) {
				add(scalar(piece["text"]))
			}
			add(scalar(block["image_url"]))
		}
	}
	add(text)
	addBlocks(message)
	for _, attachment := range message.children("attachments") {
		before := len(lines)
		for _, name := range []string{"pretext", "title", "title_link", "text", "image_url"} {
			add(scalar(attachment[name]))
		}
		for _, field := range attachment.children("fields") {
			add(strings.TrimPrefix(scalar(field["title"])+": "+scalar(field["value"]), ": "))
		}
		if addBlocks(attachment); len(lines) == before {
			add(scalar(attachment["fallback"]))
		}
	}
	return lines
}
