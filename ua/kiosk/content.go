package kiosk

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/enclosure"
	"example.org/ums/ua/letter"
)

const (
	// maxText bounds the text of a post.
	maxText = 256 << 10
	// glanceSize is how much of a body is read for a page of posts.
	glanceSize = 1 << 20
	// A body may be at another server, which is given this long for the glances of one
	// page, and for a whole body.
	glancePatience  = 4 * time.Second
	readingPatience = 5 * time.Minute
)

// File is an attachment: its Name and MediaType as sent, and its Size, which is
// negative if it is not known.
type File = enclosure.File

// Content is what has been read of a post's body.
type Content struct {
	// Text is plain, also for HTML mail, and Cut says that it is not all.
	Text  string
	Cut   bool
	Files []File
	// Partial says that the body is large and only its start was read, and Away that
	// it is out of reach, so that Text is only the preview.
	Partial, Away bool
}

func (c Content) weight() int {
	weight := len(c.Text)
	for _, f := range c.Files {
		weight += f.Weight()
	}
	return weight
}

// carries reports whether the content may have a part of a media type.
func (c Content) carries(media string) bool {
	is := func(mediaType string) bool { return strings.HasPrefix(mediaType+"/", media+"/") }
	return media == "" || c.Partial || is("text/plain") && c.Text != "" || slices.ContainsFunc(c.Files, func(f File) bool { return is(f.MediaType) })
}

// glance reads the start of each body. It leaves out posts that lack the media type
// which the target is for, as its members do.
func (p *Publication) glance(ctx context.Context, heads []*head) (kept []*head, contents []Content) {
	// What is remembered must not depend on whether one reader has hung up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), glancePatience)
	defer cancel()
	all := make([]Content, len(heads))
	var readers errgroup.Group
	readers.SetLimit(4)
	for i, h := range heads {
		var known bool
		if all[i], known = p.kiosk.glances.get(h.TISM); !known {
			readers.Go(func() error { all[i] = p.kiosk.read(ctx, h, glanceSize, &p.kiosk.glances); return nil })
		}
	}
	_ = readers.Wait() // None fails.
	for i, content := range all {
		if content.carries(p.Title.Carries()) {
			kept, contents = append(kept, heads[i]), append(contents, content)
		}
	}
	return kept, contents
}

// readThrough returns all of a post's content. A reading that outlasts ctx goes on
// by itself, so that a later call has its result.
func (k *Kiosk) readThrough(ctx context.Context, h *head, glanced Content) (Content, error) {
	if !glanced.Partial || glanced.Away {
		return glanced, nil
	}
	if content, known := k.readings.get(h.TISM); known {
		return content, nil
	}
	select {
	case k.reading <- struct{}{}:
	case <-ctx.Done():
		return Content{}, ctx.Err()
	}
	done := make(chan Content, 1)
	go func() {
		defer func() { <-k.reading }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readingPatience)
		defer cancel()
		content, known := k.readings.get(h.TISM)
		if !known {
			content = k.read(ctx, h, h.Size, &k.readings)
		}
		done <- content
	}()
	select {
	case content := <-done:
		return content, nil
	case <-ctx.Done():
		return Content{}, ctx.Err()
	}
}

// read opens up to limit bytes of a body, and remembers the result.
func (k *Kiosk) read(ctx context.Context, h *head, limit int64, remembered *memo[tism.ID, Content]) Content {
	content, err := extract(h.Type, k.body(ctx, h), min(limit, h.Size))
	life := lasting
	if err != nil {
		content, life = Content{Text: h.Preview, Partial: true, Away: true}, briefly
	}
	remembered.put(h.TISM, content, content.weight(), life)
	return content
}

func extract(kind tism.Type, body *io.SectionReader, limit int64) (c Content, err error) {
	var text strings.Builder
	add := func(piece io.Reader) error {
		if text.Len() > 0 {
			text.WriteString("\n")
		}
		_, err := io.Copy(&text, io.LimitReader(piece, int64(maxText+1-text.Len())))
		return err
	}
	if start := io.NewSectionReader(body, 0, limit); kind != tism.Mail {
		err = add(start)
	} else if err = letter.Read(start, letter.Visitor{Text: add}); err == nil {
		c.Partial = limit < body.Size()
		c.Files, err = enclosure.Find(body, limit)
	}
	c.Text, c.Cut = strings.Clone(text.String()[:min(text.Len(), maxText)]), text.Len() > maxText
	return c, err
}

func (k *Kiosk) body(ctx context.Context, h *head) *io.SectionReader {
	return h.message.BodyAt(h.Key, func(index int) ([]byte, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		request := wire.GetRequest{TISM: h.TISM, Index: index, Target: h.Target, Home: h.Home, Hash: h.message.Chunks[index]}
		return wire.Get.Call(ctx, k.operator, request)
	})
}

// File returns a post's attachment by its place among them, and a way to open it.
// It gives [wire.Unavailable] if the body is out of reach, or ctx ends before the
// file's size is known.
func (p *Publication) File(ctx context.Context, id tism.ID, index int) (_ File, open func(context.Context) io.ReadSeeker, _ error) {
	h, content, err := p.find(ctx, id, verdicts{})
	if err != nil {
		return File{}, nil, err
	}
	if index >= len(content.Files) || index >= 0 && content.Files[index].Size < 0 {
		content, err = p.kiosk.readThrough(ctx, h, content)
	}
	switch {
	case err != nil || content.Away:
		return File{}, nil, wire.Unavailable.Errorf("the attachment is not at hand yet")
	case index < 0 || index >= len(content.Files):
		return File{}, nil, wire.NotFound.Errorf("the post has no such attachment")
	}
	f := content.Files[index]
	return f, func(ctx context.Context) io.ReadSeeker { return f.Open(p.kiosk.body(ctx, h)) }, nil
}
