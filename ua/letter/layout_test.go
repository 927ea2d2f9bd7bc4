package letter

import (
	"bytes"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/internal/check"
)

func layOut(t *testing.T, message string) (Layout, *strings.Reader) {
	return check.Must(Outline(strings.NewReader(message)))(t).Lay(), strings.NewReader(message)
}

func textOf(t *testing.T, mail io.ReaderAt, pieces []Piece) (text string) {
	for _, p := range pieces {
		text += string(check.Must(io.ReadAll(p.Text(mail)))(t))
	}
	return text
}

func TestLayoutHasWhatReadShows(t *testing.T) {
	for name := range expectations(t) {
		want := show(t, sample(t, name))
		l, mail := layOut(t, sample(t, name))
		check.Equal(t, name, oneSpaced(textOf(t, mail, l.Plain)), oneSpaced(want.text))
		for _, f := range want.files {
			if !slices.ContainsFunc(l.Files, func(p Piece) bool { return string(check.Must(io.ReadAll(p.Content(mail)))(t)) == f.content }) {
				t.Errorf("%s lacks %s", name, f.name)
			}
		}
	}
}

func TestLayoutChoosesAmongAlternatives(t *testing.T) {
	l, mail := layOut(t, "Content-Type: multipart/alternative; boundary=a\n\n--a\n\nplain\n--a\nContent-Type: multipart/related; boundary=b\n\n"+
		"--b\nContent-Type: text/html\n\n<b>rich</b>\n--b\nContent-Type: image/png; name=\"../a\u202egnp.png\"\n\n.\n--b--\n--a\nContent-Type: text/x-amp-html\n\namp\n--a--\n")
	check.Equal(t, "plain", textOf(t, mail, l.Plain), "plain")
	check.Equal(t, "rich", oneSpaced(textOf(t, mail, l.Rich)), "rich")
	check.Equal(t, "the file", l.Files[0].Name(), "agnp.png")
	check.Equal(t, "its number", l.Files[0].Number, 5)
}

func TestFlowedLinesAreJoined(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for body, want := range map[string]string{
		"\n\nOne \ntwo\n From \nme\n":         "One two\nFrom me\n",
		"\n\n> a \n> b \n>> c\nd \n-- \nMe\n": "> a b \n>> c\nd \n-- \nMe\n",
		"; delsp=yes\n\n日本 \n語":               "日本語",
		"\n\n" + long + " \n>\n":              long + " \n> \n",
	} {
		l, mail := layOut(t, "Content-Type: text/plain; format=flowed"+body)
		check.Equal(t, "the text", textOf(t, mail, l.Plain), want)
	}
}

// counter counts the bytes that are read.
type counter struct {
	io.ReaderAt
	bytes int
}

func (c *counter) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestContentInAnyOrder(t *testing.T) {
	encode := func(plain []byte, line int, end string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, plain), line)), []byte(end)))
	}
	contentOf := func(encoded string) (*io.SectionReader, *counter) {
		l, mail := layOut(t, "Content-Type: audio/wav\r\nContent-Transfer-Encoding: base64\r\n\r\n"+encoded)
		read := &counter{ReaderAt: mail}
		return check.Must(l.Files[0].ContentAt(read))(t), read
	}
	plain := make([]byte, 100_000)
	for i := range plain {
		plain[i] = byte(i * i >> 3)
	}
	for _, size := range []int{0, 1, 57, 170, 171, 172, 400} {
		plain := plain[:size]
		for _, encoded := range []string{
			encode(plain, 76, "\r\n"), encode(plain, 76, "\r\n") + "\r\n\r\n", encode(plain, 64, "\n") + "\n", encode(plain, 75, "\r\n"),
			encode(plain[:size/2], 76, "\r\n") + "\r\n" + encode(plain[size/2:], 60, "\r\n"),
		} {
			content, _ := contentOf(encoded)
			check.OK(t, iotest.TestReader(content, plain))
		}
	}
	content, read := contentOf(encode(plain, 76, "\r\n"))
	check.Same(t, "a range", check.Must(io.ReadAll(io.NewSectionReader(content, 70_001, 100)))(t), plain[70_001:70_101])
	check.Equal(t, "little else is read", read.bytes < 2000, true)

	// A line that is as long as the rest, and holds less, must not shift what follows unnoticed.
	content, _ = contentOf(encode(plain[:570], 76, "\r\n") + "\r\n" + encode(plain[:56], 76, "") + "\r\n" + encode(plain[:570], 76, "\r\n"))
	check.Equal(t, "it fails", check.Err(io.ReadAll(content)) != nil, true)
}
