package intake

import (
	"bytes"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/latch"
	"example.org/ums/ua/letter"
)

// Summarise draws a head from the start of an RFC 5322 message, of which it reads
// 2 MiB at most, and returns a reader of the whole message. Only an error from
// mail makes it fail. From is set if origin is.
func Summarise(mail io.Reader, origin tism.Origin) (_ tism.Summary, whole io.Reader, _ error) {
	var start bytes.Buffer
	rest := latch.New(mail)
	found, err := letter.Summarise(io.TeeReader(rest, &start))
	if err != nil {
		return tism.Summary{}, nil, err
	}
	summary := tism.Summary{
		Type: tism.Mail, Origin: origin,
		Subject: found.Subject, MessageID: found.MessageID, Parent: found.Parent(), Preview: found.Preview,
	}
	if !found.Date.IsZero() {
		summary.Date = tism.At(found.Date)
	}
	if origin != "" && len(found.From) > 0 {
		summary.From = found.From[0].Address
	}
	for _, to := range found.To {
		if origin == tism.Filed && len(summary.To)+len(to.Address) < tism.MaxField {
			summary.To = strings.TrimSpace(summary.To + " " + to.Address)
		}
	}
	return summary, io.MultiReader(&start, rest), nil
}
