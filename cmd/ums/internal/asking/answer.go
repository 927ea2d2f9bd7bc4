package asking

import (
	"encoding/hex"
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/tism"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

type answerResult struct {
	ID      ua.AnswerID  `json:"id"`
	Attrs   filter.Attrs `json:"attrs"`
	File    *fileResult  `json:"file,omitempty"`
	Message string       `json:"message,omitempty"`
}

type fileResult struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// printAnswer starts the line with the id that another command takes: get, or read and reply.
func (c Commands) printAnswer(answer ua.Answer) error {
	r, line := answerResult{ID: answer.ID, Attrs: answer.Attrs}, client.Short(answer.ID)
	if f := answer.File; f != nil {
		r.File = &fileResult{f.Name, f.Size, hex.EncodeToString(f.SHA256[:])}
		line += "  " + fileMark(answer.Record)
	}
	if answer.Message != (tism.ID{}) {
		r.Message, line = answer.Message.String(), client.Short(answer.Message)+"  [message]"
	}
	return cli.Print(c.Shell, r, line+"  "+answer.Attrs.String())
}

// fileMark says what get would save, unless the attributes do.
func fileMark(r ua.Record) string {
	if r.Attrs["name"] == filter.String(r.File.Name) && r.Attrs["size"] == filter.Int(r.File.Size) {
		return "[file]"
	}
	return fmt.Sprintf("[file %q, %s]", r.File.Name, cli.Bytes(r.File.Size))
}
