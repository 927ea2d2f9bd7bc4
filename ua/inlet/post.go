package inlet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/letter"
)

// Post seals a message, and returns its ID once it is on the server's disk. A
// repeat of one that has a key or an ID posts nothing, and returns the same.
//
// It gives [wire.Exists] for another message under a used key, [wire.TooLarge] or
// [ErrMedia] for one that the target does not take, and [wire.Closed] or
// [wire.Expired] if the target takes no more. During a rotation it gives
// [wire.Unavailable].
func (h *Hook) Post(ctx context.Context, m Message) (tism.ID, error) {
	k, err := h.unlock()
	if err != nil {
		return tism.ID{}, err
	}
	mail, err := m.written(k.from, h.porter.Home)
	if err != nil {
		return tism.ID{}, err
	}
	defer mail.Close()
	parcel, err := h.porter.Seal(ctx, mail, tism.Hook)
	if err != nil {
		return tism.ID{}, err
	}
	defer parcel.Close()
	if err := h.suits(parcel, k.title.Carries()); err != nil {
		return tism.ID{}, err
	}
	post := wire.HookPost{Hook: h.ID}
	if key, content := m.marks(); key != (keys.Hash{}) {
		post.Key, post.Content = h.secret.Blind(key), h.secret.Blind(content)
	}
	posting := target.Posting{TISM: parcel.TISM, Box: target.Box{Key: parcel.Key}, Home: h.porter.Home, Time: parcel.TISM.Created}
	if post.Item, err = k.Append(posting, h.porter.Speaker); err != nil {
		return tism.ID{}, err
	}
	id, err := h.admit(ctx, post, parcel)
	if phase := h.hooked.Charter.Policy.Phase; errors.Is(err, wire.Closed) && (phase == target.Open || phase == target.Closed && k.title.Rotating) {
		err = wire.Unavailable.Errorf("the target is getting new keys; try again")
	}
	return id, err
}

// admit sends a large body only once the server has found that it wants the post.
func (h *Hook) admit(ctx context.Context, post wire.HookPost, parcel *intake.Parcel) (tism.ID, error) {
	id, err := wire.PostByHook.Call(ctx, h.porter.Caller, post)
	if !errors.Is(err, wire.NeedBody) {
		return id, err
	}
	if err := wire.SendBody(ctx, h.porter.Caller, wire.UploadRequest{TISM: *parcel.TISM}, parcel.Chunk, func(int) {}); err != nil {
		return tism.ID{}, err
	}
	return wire.PostByHook.Call(ctx, h.porter.Caller, post)
}

// suits applies the target's rules as its readers will.
func (h *Hook) suits(parcel *intake.Parcel, media string) error {
	if size := parcel.TISM.Size; h.MaxSize > 0 && size > h.MaxSize {
		return wire.TooLarge.Errorf("the message has %d bytes with its header and encoding, and the target takes %d", size, h.MaxSize)
	}
	if media == "" {
		return nil
	}
	carried := false
	look := func(mediaType string) {
		carried = carried || strings.HasPrefix(strings.ToLower(mediaType)+"/", media+"/")
	}
	err := letter.Read(parcel.TISM.BodyAt(parcel.Key, parcel.Chunk), letter.Visitor{
		Text:       func(io.Reader) error { look("text/plain"); return nil },
		Attachment: func(_, mediaType string, _ io.Reader) error { look(mediaType); return nil },
	})
	if err == nil && !carried {
		err = fmt.Errorf("%w %s; send such a file, with its media type", ErrMedia, media)
	}
	return err
}
