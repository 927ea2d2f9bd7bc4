package enclosure

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"mime/quotedprintable"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func section(mail string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(mail), 0, int64(len(mail)))
}

func withFile(encoding, encoded string) string {
	return "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nSee it.\r\n--b\r\nContent-Type: image/png; name=a.png\r\n" +
		"Content-Transfer-Encoding: " + encoding + "\r\n\r\n" + encoded + "\r\n--b\r\nContent-Type: audio/ogg\r\n\r\nlast\r\n--b--\r\n"
}

type metered struct {
	io.ReaderAt
	bytes int
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	m.bytes += len(p)
	return m.ReaderAt.ReadAt(p, offset)
}

func TestAnyRangeCostsOnlyItsSegments(t *testing.T) {
	random, content := rand.New(rand.NewPCG(1, 2)), make([]byte, 3*segmentSize+17)
	for i := range content {
		content[i] = byte(random.Uint32())
	}
	unbroken := base64.StdEncoding.EncodeToString(content)
	var ragged, quoted strings.Builder
	for rest := unbroken; rest != ""; {
		n := min(len(rest), 1+random.IntN(90))
		ragged.WriteString(rest[:n] + " \r\n")
		rest = rest[n:]
	}
	quoter := quotedprintable.NewWriter(&quoted)
	quoter.Binary = true
	check.Must(quoter.Write(content))(t)
	check.OK(t, quoter.Close())
	for name, mail := range map[string]string{
		"unbroken": withFile("base64", unbroken), "ragged": withFile("base64", ragged.String()),
		"quoted": withFile("quoted-printable", quoted.String()), "binary": withFile("binary", string(content)),
	} {
		files := check.Must(Find(section(mail), int64(len(mail))))(t)
		if len(files) != 2 || files[0].Name != "a.png" || files[1].Name != "part-2" || files[1].Size != 4 {
			t.Fatalf("%s: found %+v", name, files)
		}
		check.Equal(t, name, bytes.Equal(check.Sure(io.ReadAll(files[0].Open(section(mail)))), content), true)
		for range 5 {
			source, at, got := &metered{ReaderAt: section(mail)}, random.IntN(len(content)-100), make([]byte, 100)
			check.Must(files[0].Open(source).ReadAt(got, int64(at)))(t)
			if !bytes.Equal(got, content[at:at+100]) || source.bytes > 2*segmentSize {
				t.Errorf("%s: the range at %d is wrong, or took %d bytes", name, at, source.bytes)
			}
		}
		if start := check.Must(Find(section(mail), segmentSize))(t); len(start) != 1 || start[0].Size >= 0 {
			t.Errorf("%s: its start has %+v", name, start)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(withFile("base64", "aGk=aGk"))
	f.Add(withFile("quoted-printable", "a=\r\n=3"))
	f.Add(withFile("x", ""))
	f.Fuzz(func(t *testing.T, mail string) {
		for _, file := range check.Must(Find(section(mail), int64(len(mail))))(t) {
			check.Equal(t, "its size", int64(len(check.Must(io.ReadAll(file.Open(section(mail))))(t))), file.Size)
		}
	})
}
