package present

import (
	"fmt"
	"io"

	"example.org/ums/ua/letter"
)

// Newsgroup is where an article stands.
type Newsgroup struct {
	// Server names the news server in Path and Xref.
	Server string
	Name   string
	Number int64
}

func (g Newsgroup) xref() string { return oneLine(fmt.Sprintf("%s %s:%d", g.Server, g.Name, g.Number)) }

// Overview has the values of an article's fields, unfolded. None has a tab or any
// other control code (RFC 3977 section 8.3.2).
type Overview struct {
	Subject, From, Date, MessageID, References, Xref string
	// Bytes and Lines are estimates, as RFC 3977 section 8.1 foresees.
	Bytes, Lines int64
}

// Overview returns that of [Message.Article], from the head alone.
func (m Message) Overview(in Newsgroup) Overview {
	const usualLine = 60
	header := m.newsHeading(in)
	block, _, _ := letter.ReadBlock(Text(header)) // It is short, and in memory.
	value := func(name string) string { return append(block.Values(name), "")[0] }
	return Overview{
		Subject: value("Subject"), From: value("From"), Date: value("Date"), MessageID: value("Message-ID"),
		References: value("References"), Xref: value("Xref"), Bytes: int64(len(header)) + m.Size, Lines: m.Size/usualLine + 1,
	}
}

// Article returns the message as a news article (RFC 5536): a header with its empty
// line, and a body that is fetched as it is read. Both have CRLF line ends and no
// NUL; dots are not stuffed. Of the sender's fields it has only those that describe
// the body, so none can cancel, redirect or misattribute an article.
func (m Message) Article(body *io.SectionReader, in Newsgroup) (header string, _ io.Reader, _ error) {
	c, err := m.content(body)
	if err != nil {
		return "", nil, err
	}
	return m.newsHeading(in) + c.fields + "\r\n", c.body, nil
}

func (m Message) newsHeading(in Newsgroup) string {
	var origin fields
	if !m.Unreadable {
		m.warn(&origin, "", false)
	}
	if m.Trace.Via != "" {
		origin.add("X-UMS-Via", "%s", m.Trace.Via)
	}
	return field("Path", oneLine(in.Server)+"!not-for-mail") + field("Newsgroups", oneLine(in.Name)) + m.heading(m.author()) +
		field("Xref", in.xref()) + origin.String() + field("X-UMS-ID", m.ID.String())
}
