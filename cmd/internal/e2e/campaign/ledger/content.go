package ledger

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Width is the length of the longest line of a text.
const Width = 72

// Text returns the mark and then letters, in lines that are parted by LF.
func (m *Message) Text() string {
	chance := rand.NewPCG(m.seed, uint64(m.Mark))
	text := fmt.Appendf(make([]byte, 0, m.Size), "%s ", m.Mark)
	for len(text) < m.Size {
		if len(text)%(Width+1) == Width && len(text) < m.Size-1 {
			text = append(text, '\n')
		} else {
			text = append(text, 'a'+byte(chance.Uint64()%26))
		}
	}
	return string(text)
}

// Mail returns the message as RFC 5322 has it, with one field that names where it goes.
func (m *Message) Mail(field, to string) string {
	return fmt.Sprintf("From: %s\r\n%s: %s\r\nSubject: %s\r\nMessage-ID: <%s.%x@campaign.example>\r\nDate: Fri, 1 Jan 2027 12:00:00 +0000\r\n\r\n%s\r\n",
		m.From, field, to, m.Mark, m.Mark, m.seed, strings.ReplaceAll(m.Text(), "\n", "\r\n"))
}
