package scroll

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// A dialogue shows so many rows of a text, and so many of its attachments. The
// reader has the rest.
const (
	maxTextRows = 12
	maxFiles    = 4
)

func (v *View) layOut(now time.Time) (rows []row) {
	lastOwn := -1
	for i, p := range v.window.Posts {
		if p.Own && !v.window.Newer {
			lastOwn = i
		}
	}
	for i, p := range v.window.Posts {
		if v.Form != Dialogue {
			rows = append(rows, row{post: i, line: v.tableRow(p, now)})
			continue
		}
		for _, line := range v.above(i) {
			rows = append(rows, row{post: i, above: true, line: line})
		}
		for _, line := range v.body(i, i == lastOwn) {
			rows = append(rows, row{post: i, line: line})
		}
	}
	return rows
}

// above returns the day break, unread line and author that stand above a post. Only
// these start at the margin, so no text can pass for one of them.
func (v *View) above(i int) (lines []cells.Line) {
	p, before := v.window.Posts[i], desk.Post{}
	if i > 0 {
		before = v.window.Posts[i-1]
	}
	if day(p.Time) != day(before.Time) {
		lines = append(lines, v.ruler.Rule(cells.Faint.Text(day(p.Time)), cells.Faint, v.width))
	}
	if p.ID == v.unread {
		lines = append(lines, v.ruler.Rule(cells.Red.Text("unread"), cells.Red, v.width))
	}
	if author := Author(p); len(lines) > 0 || !slices.Equal(author, Author(before)) {
		lines = append(lines, v.ruler.Wrap(v.width, author)...)
	}
	return lines
}

func day(t time.Time) string { return t.Local().Format("Monday 2 January 2006") }

// body returns a post's rows. Signs in the margin mark those that are not its text.
func (v *View) body(i int, lastOwn bool) (lines []cells.Line) {
	p, width := v.window.Posts[i], v.width-1
	note := func(sign string, line cells.Line) {
		lines = append(lines, v.ruler.Cut(cells.Join(cells.Faint.Textf("%5s ", sign), line), width))
	}
	if q := p.Answers; q != nil {
		note("┌", cells.Separated(cells.Faint.Text(": "), signature(*q, cells.Faint), cells.Faint.Text(Gist(*q))))
	}
	text, cut := v.text(p)
	if mark := tick(p, lastOwn); len(text) > 0 {
		text[len(text)-1] = cells.Separated(cells.Space(1), text[len(text)-1], mark)
	} else {
		text = []cells.Line{mark}
	}
	lines = append(lines, v.ruler.Hang(cells.Faint.Text(p.Time.Local().Format("15:04 ")), width, text...)...)
	if cut {
		note("…", cells.Faint.Text("there is more: choose it, and press enter"))
	}
	for _, name := range p.Attachments[:min(len(p.Attachments), maxFiles)] {
		note("+", cells.Cyan.Text(name))
	}
	if more := len(p.Attachments) - maxFiles; more > 0 {
		note("+", cells.Faint.Text(cli.Count(more, "more file")))
	}
	if p.HasInvite() && !p.Own {
		note("→", cells.Cyan.Text("an invite: choose it, and press J to join"))
	}
	for _, trouble := range Troubles(p) {
		lines = append(lines, v.ruler.Hang(cells.Red.Text("    ! "), width, trouble)...)
	}
	return lines
}

// text returns the first rows of a post's subject and text, and whether there are more.
func (v *View) text(p desk.Post) (rows []cells.Line, cut bool) {
	width := max(v.width-len(" 15:04 "), 2)
	whole := strings.Trim(p.WithoutInvite(), "\r\n")
	start := v.ruler.Prefix(whole, (maxTextRows+1)*width)
	if echoed := p.Answers != nil && strings.TrimPrefix(p.Subject, "Re: ") == strings.TrimPrefix(p.Answers.Subject, "Re: "); p.Subject != "" && !echoed {
		rows = v.ruler.Wrap(width, v.ruler.Cut(cells.Bold.Text(p.Subject), 2*width))
	}
	rows = append(rows, v.ruler.Wrap(width, cells.Plain.Paragraphs(start)...)...)
	return rows[:min(len(rows), maxTextRows)], p.Cut || start != whole || len(rows) > maxTextRows
}

func (v *View) tableRow(p desk.Post, now time.Time) cells.Line {
	style, mark := cells.Plain, " "
	if p.Unread {
		style, mark = cells.Bold, "•"
	}
	when := p.Time.Local().Format("2 Jan")
	if day(p.Time) == day(now) {
		when = p.Time.Local().Format("15:04")
	} else if p.Time.Local().Year() != now.Year() {
		when = p.Time.Local().Format("Jan’06")
	}
	who := signature(p, style)
	if len(p.To) > 0 && v.Form == Table {
		who = style.Text("to " + strings.Join(p.To, ", "))
	}
	what := style.Text(Gist(p))
	if v.Form == Hits {
		what = cells.Join(cells.Cyan.Textf("%.20s ", p.Folder), what)
	}
	if p.Via != "" { // The column of names may have no room for it.
		what = cells.Join(cells.Magenta.Text("[passed on] "), what)
	}
	left := cells.Join(style.Text(mark), cells.Faint.Textf("%6s ", when), v.ruler.Fit(who, min(v.width/3, 32)), cells.Space(1), what)
	return v.ruler.Spread(left, tick(p, false), v.width-1)
}

// Gist returns a post's subject, or else its first words.
func Gist(p desk.Post) string {
	text := p.WithoutInvite()
	return strings.Join(strings.Fields(cmp.Or(p.Subject, text[:min(len(text), 1000)], strings.Join(p.Attachments, ", "))), " ")
}

// Author names who wrote a post, and by way of whom it came.
func Author(p desk.Post) cells.Line {
	colours := [...]cells.Style{cells.Green, cells.Magenta, cells.Cyan}
	colour := colours[crc32.ChecksumIEEE([]byte(p.From))%uint32(len(colours))]
	if p.Own {
		colour = cells.Plain
	}
	return signature(p, cells.Bold|colour)
}

func signature(p desk.Post, style cells.Style) cells.Line {
	line := Name(string(p.From), p.Trust, style)
	if p.Via != "" {
		line = cells.Join(line, cells.Faint.Text(" via "), Name(string(p.Via), cmp.Or(p.ViaTrust, ua.Unknown), cells.Plain))
	}
	return line
}

// Name puts any doubt about a name before it, where no length of name can hide it.
func Name(name string, trust ua.Trust, style cells.Style) cells.Line {
	if trust == ua.Verified {
		return style.Text(name)
	}
	return cells.Join(cells.Red.Textf("[%s] ", trust), style.Textf("%.100s", name))
}

// tick says how far one of the user's posts has come.
func tick(p desk.Post, spelled bool) cells.Line {
	if len(p.Sent.Deliveries) == 0 {
		return nil
	}
	switch status := p.Sent.Status(); {
	case status == wire.Failed:
		return cells.Red.Text(unbroken("✗ failed"))
	case status == wire.Local:
		return cells.Magenta.Text(unbroken("· in the outbox"))
	case status == wire.Queued:
		return cells.Faint.Text(unbroken("· queued"))
	case spelled:
		return cells.Faint.Text(unbroken("✓ delivered"))
	}
	return cells.Faint.Text("✓")
}

func unbroken(words string) string { return strings.ReplaceAll(words, " ", "\u00a0") }

// Troubles says why one of the user's posts has failed or is waiting, for its first
// few recipients.
func Troubles(p desk.Post) (lines []cells.Line) {
	const most = 3
	for _, d := range p.Sent.Deliveries {
		switch {
		case d.Reason == nil || len(lines) == most:
		case d.Status == wire.Failed:
			lines = append(lines, cells.Red.Textf("not delivered to %s: %v", d.To, d.Reason))
		case d.Status == wire.Queued:
			lines = append(lines, cells.Faint.Textf("waiting for %s: %v", d.To, d.Reason))
		}
	}
	return lines
}
