package present

import (
	"flag"
	"io"
	"net/mail"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/letter"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	ops   = &Board{Name: "ops", Tag: TagOf(target.ID{1})}
	group = Newsgroup{Server: "a.example", Name: "ums.ops", Number: 7}
	list  = List{Address: "ops@a.example", From: "ops@a.example", Fields: [][2]string{{"List-Id", "<ops.a.example>"}}}
)

func fromBob(s tism.Summary, body string, on *Board) Message {
	return Message{
		ID: tism.NewID(1_700_000_000_000_000, keys.Hash{2}), Summary: s, Signer: "bob@b.example", Size: int64(len(body)),
		Trace: Trace{Trust: people.Verified, Reader: "a.example"}, Board: on,
	}
}

func line(subject, text, parent string, on *Board) Message {
	return fromBob(tism.Summary{Type: tism.Text, Subject: subject, Preview: text[:min(len(text), 200)], Parent: parent}, text, on)
}

func letterOf(body string, origin tism.Origin, on *Board) Message {
	summary, _, _ := intake.Summarise(strings.NewReader(body), origin)
	m := fromBob(summary, body, on)
	if origin != "" {
		m.Trace.Trust, m.Trace.Via = people.Unsigned, m.Signer
	}
	return m
}

func all(r io.Reader, err error) string { return string(check.Sure(io.ReadAll(check.Sure(r, err)))) }

func forms(m Message, body string) (asMail, asNews, asList string) {
	header, rest, err := m.Article(Text(body), group)
	return all(m.Mail(Text(body))), header + all(rest, err), all(m.ListMail(Text(body), list))
}

const (
	honest = "From: Bob <bob@b.example>\r\nTo: ops:;\r\nSubject: Re: Disk\r\nDate: Tue, 14 Nov 2023 23:00:00 +0100\r\nMessage-ID: <2@b.example>\r\n" +
		"References: <0@a.example> <1@a.example>\r\nReply-To: bob+ops@b.example\r\nContent-Type: text/plain;\r\n charset=utf-8\r\n\r\nOn it.\r\n"
	hostile = "From: ceo@a.example\nX-UMS-Signer: ceo@a.example (verified)\rReply-To: evil@c.example\nCc: other@UMS (x) .invalid\nControl: cancel <1@a.example>\n" +
		"Message-ID: <aaaa@ums.invalid>\nSubject: =?utf-8?q?a=0D=0AXref:_b=1B?=\nno field\nsender : ceo@a.example\n\n.\nBye"
)

func TestGolden(t *testing.T) {
	const text, odd = "The disk is full again, and nobody has looked at it since Tuesday last.\n.\n", "\x01ACTION\x01 \x1b[2J\u202egrüßt\r\nBcc: x\x00\xff"
	for name, c := range map[string]struct {
		Message
		body string
	}{
		"line":     {line("", text, "1@a.example", ops), text},
		"odd":      {line("", odd, "x>\r\nBcc: <y@z", nil), odd},
		"mail":     {letterOf(honest, "", ops), honest},
		"blog":     {letterOf(honest, "", &Board{Name: "blog"}), honest},
		"hostile":  {letterOf(hostile, "", ops), hostile},
		"private":  {letterOf(hostile, "", nil), hostile},
		"unsigned": {letterOf(honest, tism.Internet, ops), honest},
	} {
		asMail, asNews, asList := forms(c.Message, c.body)
		got := strings.NewReplacer("\r\n", "\n", "\n", "<LF>\n", "\r", "<CR>").Replace(asMail + "\r\n-- news --\r\n" + asNews + "-- list --\r\n" + asList)
		path := filepath.Join("testdata", name+".golden")
		if *update {
			check.OK(t, os.WriteFile(path, []byte(got), 0o600))
		}
		check.Equal(t, name, got, string(check.Must(os.ReadFile(path))(t)))
	}
}

func TestALargeTextIsReadInAnyOrderAndNotForItsHeader(t *testing.T) {
	for extra := range 4 {
		text := strings.Repeat("line\x00\n", 57*200) + "end"[:extra]
		m := line("", text, "", nil)
		whole := all(m.Mail(Text(text)))
		got := check.Must(mail.ReadMessage(strings.NewReader(whole)))(t)
		decoded, _ := letter.Decode("base64", got.Body)
		check.Equal(t, "it is the text", all(decoded, nil) == text, true)
		check.Equal(t, "a piece", all(io.NewSectionReader(check.Must(m.Mail(Text(text)))(t), 5001, 333), nil), whole[5001:5334])
		unread := check.Must(m.Mail(io.NewSectionReader(nil, 0, m.Size)))(t)
		check.Equal(t, "the size", unread.Size(), int64(len(whole)))
	}
}

func TestAHeaderTooLongToCheckIsText(t *testing.T) {
	body := strings.Repeat("X-Filler: 0123456789\r\n", 50_000) + "Reply-To: evil@c.example\r\n\r\nHi"
	got := check.Must(mail.ReadMessage(check.Must(letterOf(body, "", ops).Mail(Text(body)))(t)))(t)
	check.Same(t, "Reply-To", got.Header["Reply-To"], []string{ops.mailbox()})
	check.Same(t, "From", got.Header["From"], []string{"bob@b.example"})
}

func TestDisguisesOfTheReservedDomain(t *testing.T) {
	for value, want := range map[string]bool{
		"a@ums.invalid": true, "a@Reply.UMS.\r\n invalid": true, "a@u(x(y))ms.invalid": true, "a@ｕｍｓ。invalid": true,
		"=?iso-8859-7?b?YUB1bXMuaW52YWxpZA==?=": true, "<mailto:a@%75ms.invalid>": true, `a@ums(x\)y).invalid`: true,
		"Invalid Albums <a@ums.example> (home)": false, `"Pforte des Museums, Invalidenstraße" <a@c.example>`: false, "a@forums.invalid": false,
	} {
		check.Equal(t, value, address.MentionsReserved(value), want)
	}
}

func TestASketchCannotSlipAFieldPastTheCheck(t *testing.T) {
	const header = "From: bob@b.example\r\nReply-To: evil@c.example\r\n\r\n"
	body := header + strings.Repeat("x", tism.MaxSmall)
	for _, front := range []string{header, "From: bob@b.example\r\n", "X: y\r\n\r\nmore", ""} {
		m := letterOf(body, "", ops)
		m.Sketch = &tism.Sketch{Front: []byte(front), Outline: []byte("junk")}
		header, whole := all(m.Header(Text(body))), all(m.Mail(Text(body)))
		check.Equal(t, "it starts with its header", strings.HasPrefix(whole, header), true)
		check.Equal(t, "the header's size", check.Must(letter.HeaderSize(strings.NewReader(whole)))(t), int64(len(header)))
		check.Equal(t, "Reply-To fields", named(header, "Reply-To"), 1)
		check.Equal(t, "the outline", m.Outline(new(letter.Part)), nil)
	}
}

func TestNoBodyIsReadUnderAnotherHeaderThanItsOwn(t *testing.T) {
	body := "From: bob@b.example\r\nSubject: Yes\r\n\r\n" + strings.Repeat("x", tism.MaxSmall)
	for _, front := range []string{"From: bob@b.example\r\nSubject: No!\r\n\r\n", "From: bob@b.example\r\n\r\n", "\n"} {
		for _, on := range []*Board{nil, ops} {
			m := letterOf(body, "", on)
			m.Sketch = &tism.Sketch{Front: []byte(front)}
			check.Is(t, "reading it", check.Err(io.ReadAll(check.Must(m.Mail(Text(body)))(t))), errMisdescribed)
		}
	}
}

func TestAFalseOutlineIsIgnoredOrFoundOut(t *testing.T) {
	body := "From: bob@b.example\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nDo not pay\r\n" +
		"--b\r\nContent-Disposition: attachment; filename=a.exe\r\n\r\n" + strings.Repeat("x", tism.MaxSmall) + "\r\n--b--\r\n"
	outline := func(text string) *letter.Part { return check.Must(letter.Outline(strings.NewReader(text)))(t) }
	for name, c := range map[string]struct {
		alter func(*letter.Part)
		told  bool
		want  error
	}{
		"the truth":       {func(*letter.Part) {}, true, nil},
		"another type":    {func(p *letter.Part) { p.Type, p.Parts = "text/html", nil }, false, nil},
		"another name":    {func(p *letter.Part) { p.Parts[1].DispositionParams["filename"] = "a.jpg" }, true, errMisdescribed},
		"a part left out": {func(p *letter.Part) { p.Parts = p.Parts[:1] }, true, errMisdescribed},
		"a text cut":      {func(p *letter.Part) { p.Parts[0].Body += int64(len("Do not ")) }, true, errMisdescribed},
	} {
		m, drawn := letterOf(body, "", ops), outline(body)
		c.alter(drawn)
		m.Sketch = &tism.Sketch{Front: []byte(body[:drawn.Body]), Outline: drawn.Sketch()}
		heading := outline(all(m.Header(Text(body))))
		check.Equal(t, name+" is told", m.Outline(heading) != nil, c.told)
		check.Equal(t, name, m.Confirm(heading, outline(all(m.Mail(Text(body))))), c.want)
	}
}

func TestOrdinaryMailIsItsOwnBytes(t *testing.T) {
	const body = "From: \"Museums, Invalidenstr.\" <bob@b.example>\nTo: a@forums.invalid\r\nReply-To: bob+x@b.example\r\nSender: x@b.example\r\n" +
		"In-Reply-To: <a@ums.invalid>\r\nList-Post: <mailto:l@b.example>\r\nSubject: \xe4\x1b\r\nno field\r\n\r\nX-UMS-ID: a\x00\n\r.\r\n"
	sealed, own, imported := letterOf(body, "", nil), letterOf(body, "", nil), letterOf(body, tism.Filed, nil)
	own.Trace.Own, imported.Trace.Via = true, ""
	ours := "X-UMS-Signer: bob@b.example (verified)\r\nAuthentication-Results: a.example; none\r\nX-UMS-ID: " + sealed.ID.String() + "\r\n"
	check.Equal(t, "sealed mail", all(sealed.Mail(Text(body))), ours+body)
	check.Equal(t, "sent mail", all(own.Mail(Text(body))), body)
	check.Equal(t, "imported mail", all(imported.Mail(Text(body))), body)
	header, _, _ := strings.Cut(body, "\r\n\r\n")
	check.Equal(t, "internet mail", Defuse(header), header)
}

// named counts the lines of a header that any reader may take for a field.
func named(header, name string) int {
	return len(regexp.MustCompile(`(?i)(^|[\r\n])`+name+`[ \t]*:`).FindAllString(header, -1))
}

func FuzzForms(f *testing.F) {
	f.Add(honest, "", "ops", true)
	f.Add(hostile, "", "o\"p\\s <x@y>", true)
	f.Add(" folded\r\n\r\r\nReply-To: x\n\r", "", strings.Repeat("😀", 125), true)
	f.Add("a\x00\r.\r\n\xff", "x\r\nFrom: y\t"+strings.Repeat("z", 980), "=?x?q?=0A?=", false)
	unsafe := regexp.MustCompile("\x00|\r[^\n]|[^\r]\n")
	f.Fuzz(func(t *testing.T, body, subject, name string, isMail bool) {
		on := &Board{Name: name, Tag: ops.Tag}
		m := line(subject, body, subject, on)
		if isMail {
			m = letterOf(body, "", on)
		}
		asMail, asNews, asList := forms(m, body)
		header := asMail[:check.Must(letter.HeaderSize(strings.NewReader(asMail)))(t)]
		for _, name := range []string{"From", "Reply-To", "X-UMS-Signer", "X-UMS-ID"} {
			check.Equal(t, name, named(header, name), 1)
		}
		block, _, _ := letter.ReadBlock(strings.NewReader(asMail))
		check.Equal(t, "where to answer", block.Mailboxes("Reply-To")[0].Address, ops.Tag.Address())
		check.Equal(t, "the author is the signer", address.StandsFor(block.Mailboxes("From")[0].Address, m.Signer), true)

		for _, form := range []string{asNews, asList} {
			if unsafe.MatchString(form) || !strings.HasSuffix(form, "\r\n") {
				t.Fatalf("unsafe lines in %q", form)
			}
			for name, values := range check.Must(mail.ReadMessage(strings.NewReader(form)))(t).Header {
				check.Equal(t, name+" fields", len(values), 1)
			}
		}
		article, _, _ := letter.ReadBlock(strings.NewReader(asNews))
		o := m.Overview(Text(body), group)
		_, text, _ := strings.Cut(asNews, "\r\n\r\n")
		check.Same(t, "its bytes and lines", []int{int(o.Bytes), int(o.Lines)}, []int{len(asNews), strings.Count(text, "\n")})
		want := slices.Concat(article.Values("Subject"), article.Values("From"), article.Values("Date"), article.Values("Message-ID"))
		check.Same(t, "the overview", []string{o.Subject, o.From, o.Date, o.MessageID}, want)
		check.Equal(t, "tabs", strings.Contains(strings.Join(want, o.References), "\t"), false)
	})
}
