package present

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"example.org/ums/ua/letter"
)

// Newsgroup is where an article stands.
type Newsgroup struct {
	// Server names the news server in Path and Xref.
	Server string
	Name   string
	Number int64
	// Others has the Name and Number of each further group that it is in.
	Others []Newsgroup
	// Earlier has the identifiers of the posts above its parent, oldest first.
	Earlier []string
	// Moderator is set if any of the groups has one.
	Moderator string
	// Followups, if set, gives its Followup-To, for the words of its [FollowupField].
	Followups func(asked []string) string
}

// FollowupField stands for Followup-To in what a newsreader posts. Each reader has
// their own names for targets, so it has their IDs, or else "poster".
const FollowupField = "X-UMS-Followup-To"

// asides are the fields of a sender's that an article keeps, since they only inform.
var asides = []string{"Organization", "Keywords", "Summary", "Comments", "User-Agent"}

// places returns the values of Newsgroups and Xref.
func (g Newsgroup) places() (names, xref string) {
	xref = g.Server
	for _, in := range append([]Newsgroup{g}, g.Others...) {
		names, xref = names+","+in.Name, fmt.Sprintf("%s %s:%d", xref, in.Name, in.Number)
	}
	return oneLine(names[1:]), oneLine(xref)
}

// Overview has the values of an article's fields, unfolded. None has a tab or any
// other control code (RFC 3977 section 8.3.2).
type Overview struct {
	Subject, From, Date, MessageID, References, Xref string
	// Bytes counts the whole article, and Lines its body (RFC 3977 section 8.1).
	Bytes, Lines int64
}

// Overview returns that of [Message.Article]. A small body is given, and measured. For a
// large one, give nil: the counts are then what the head says, or else estimates.
func (m Message) Overview(small *io.SectionReader, in Newsgroup) Overview {
	const usualLine = 60
	header := m.newsHeading(in)
	block, _, _ := letter.ReadBlock(Text(header)) // It is short, and in memory.
	value := func(name string) string { return append(block.Values(name), "")[0] }
	size, known := m.extent(small, in)
	if !known {
		size = extent{bytes: int64(len(header)) + m.Size, lines: m.Size/usualLine + 1}
	}
	return Overview{
		Subject: value("Subject"), From: value("From"), Date: value("Date"), MessageID: value("Message-ID"),
		References: value("References"), Xref: value("Xref"), Bytes: size.bytes, Lines: size.lines,
	}
}

// extent counts what is written to it.
type extent struct{ bytes, lines int64 }

func (e *extent) Write(p []byte) (int, error) {
	e.bytes, e.lines = e.bytes+int64(len(p)), e.lines+int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// extent returns that of the article, if it can be known with nothing fetched.
func (m Message) extent(small *io.SectionReader, in Newsgroup) (size extent, known bool) {
	body := small
	if small == nil { // Only the header is to be made, and it needs no more than the head has.
		front, _ := m.front()
		heading, err := letter.Outline(Text(front))
		if err != nil {
			return size, false
		}
		outline := m.Outline(heading)
		if outline == nil {
			return size, false
		}
		body, size = io.NewSectionReader(Text(front), 0, m.Size), extent{bytes: outline.End - outline.Body, lines: outline.Lines}
	}
	header, rest, err := m.Article(body, in)
	if err == nil && small != nil {
		_, err = io.Copy(&size, rest)
	}
	size.bytes += int64(len(header))
	return size, err == nil
}

// Article returns the message as a news article (RFC 5536): a header with its empty
// line, and a body that is fetched as it is read. Both have CRLF line ends and no
// NUL; dots are not stuffed. Of the sender's fields it has only those that describe
// the body or merely inform, so none can cancel, redirect or misattribute an article.
func (m Message) Article(body *io.SectionReader, in Newsgroup) (header string, _ io.Reader, _ error) {
	c, err := m.content(body)
	if err != nil {
		return "", nil, err
	}
	if header = m.newsHeading(in); in.Followups != nil {
		header += field("Followup-To", in.Followups(strings.Fields(strings.Join(c.header.Values(FollowupField), " "))))
	}
	for _, name := range asides {
		if values := c.header.Values(name); len(values) > 0 {
			header += letter.TextField(name, oneLine(letter.DecodeText(values[0])))
		}
	}
	return header + c.fields + "\r\n", c.body, nil
}

func (m Message) newsHeading(in Newsgroup) string {
	var origin fields
	if !m.Unreadable {
		m.warn(&origin, nil, "", false)
	}
	if m.Trace.Via != "" {
		origin.add("X-UMS-Via", "%s", m.Trace.Via)
	}
	var earlier []string
	for _, id := range in.Earlier {
		if isID(id) {
			earlier = append(earlier, "<"+id+">")
		}
	}
	names, xref := in.places()
	return field("Path", oneLine(in.Server)+"!not-for-mail") + field("Newsgroups", names) + m.heading(m.author(), earlier...) +
		field("Approved", oneLine(in.Moderator)) + field("Xref", xref) + origin.String() + field("X-UMS-ID", m.ID.String())
}
