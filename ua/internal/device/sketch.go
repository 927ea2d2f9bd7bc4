package device

import (
	"bytes"
	"io"

	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// sketch has a draft of large mail drawn as it is sealed, so that readers can list
// it without its body. Call stop when the sealing is over.
func sketch(draft *tism.Draft) (stop func(), _ error) {
	if draft.Type != tism.Mail || draft.Origin != "" {
		return func() {}, nil
	}
	start, err := io.ReadAll(io.LimitReader(draft.Body, tism.MaxSmall+1))
	if err != nil || len(start) <= tism.MaxSmall {
		draft.Body = bytes.NewReader(start)
		return func() {}, err
	}
	r, w := io.Pipe()
	drawn := make(chan *tism.Sketch, 1)
	go func() {
		var made *tism.Sketch
		if outline, err := letter.Outline(r); err == nil && outline.Body <= tism.MaxFront {
			made = &tism.Sketch{Front: start[:outline.Body], Outline: outline.Sketch()}
		}
		_, _ = io.Copy(io.Discard, r)
		drawn <- made
	}()
	draft.Body = io.TeeReader(io.MultiReader(bytes.NewReader(start), draft.Body), w)
	draft.Sketch = func() *tism.Sketch {
		w.Close()
		return <-drawn
	}
	return func() { w.Close() }, nil
}
