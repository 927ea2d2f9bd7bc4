package tism

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

var (
	alice   = speaker(1, "alice@a.example")
	mallory = speaker(2, "mallory@m.example")
	key     = Key{1}
)

func speaker(seed byte, address keys.Address) keys.Speaker {
	account, identity := keys.Phrase{seed}.Root().Account(0)
	return keys.NewSpeaker(keys.Certify(keys.Secret{seed}.Signer(), address, identity), account.Voice())
}

// counting returns the bytes 0 to 250 over and over, so no two chunks are alike.
func counting(size int) []byte {
	body := make([]byte, size)
	for i := range body {
		body[i] = byte(i % 251)
	}
	return body
}

type message struct {
	*TISM
	chunks [][]byte
}

func seal(draft Draft, author keys.Speaker, key Key, body []byte) message {
	var chunks bytes.Buffer
	draft.Body = iotest.HalfReader(bytes.NewReader(body))
	t := check.Sure(Seal(draft, author, key, &chunks))
	return message{t, slices.Collect(slices.Chunk(chunks.Bytes(), SealedChunkSize))}
}

func ofSize(size int) message { return seal(Draft{Created: 1000}, alice, key, counting(size)) }

func (m message) read(key Key) ([]byte, error) {
	opened, err := m.Open(key)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(opened.Body(func(index int) ([]byte, error) {
		if index >= len(m.chunks) {
			return nil, io.EOF
		}
		return m.chunks[index], nil
	}))
}

// reseal changes the head as any reader can, having the content key.
func (m message) reseal(change func(*signedHead)) {
	signed := check.Sure(ft.Decoded[signedHead](check.Sure(key.head().Open(nil, 0, m.Head))))
	change(&signed)
	m.Head = key.head().Seal(nil, 0, codec.Encode(signed))
}

func TestBodiesAtEveryBoundary(t *testing.T) {
	for size, chunks := range map[int]int{
		0: 0, 1: 0, MaxSmall: 0, MaxSmall + 1: 1, ChunkSize - 1: 1, ChunkSize: 1, ChunkSize + 1: 2, 2 * ChunkSize: 2, 2*ChunkSize + 1: 3,
	} {
		m := ofSize(size)
		received := check.Sure(ft.Decoded[TISM](codec.Encode(m.TISM)))
		body, err := message{&received, m.chunks}.read(key)
		if err != nil || !bytes.Equal(body, counting(size)) || len(m.chunks) != chunks || received.ID() != m.ID() {
			t.Errorf("%d bytes: read %d in %d chunks, %v", size, len(body), len(m.chunks), err)
		}
	}
}

func TestLimitsOfTheClearFields(t *testing.T) {
	const most = MaxSize / ChunkSize
	large := func(size, chunks int64) func(*TISM) {
		return func(t *TISM) { t.Size, t.Chunks, t.Small = size, make([]keys.Hash, chunks), nil }
	}
	for name, c := range map[string]struct{ within, beyond func(*TISM) }{
		"size":    {large(MaxSize, most), large(MaxSize+1, most+1)},
		"small":   {large(MaxSmall+1, 1), large(MaxSmall, 1)},
		"chunks":  {large(ChunkSize+1, 2), large(ChunkSize, 2)},
		"empty":   {func(*TISM) {}, func(t *TISM) { t.Size, t.Small = -1, t.Small[1:] }},
		"head":    {func(t *TISM) { t.Head = make([]byte, MaxHead) }, func(t *TISM) { t.Head = make([]byte, MaxHead+1) }},
		"created": {func(t *TISM) { t.Created = 0 }, func(t *TISM) { t.Created = -1 }},
		"expires": {func(t *TISM) { t.Expires = MaxTime }, func(t *TISM) { t.Expires = MaxTime + 1 }},
		"data":    {func(t *TISM) { t.Strategy.Data = counting(MaxStrategyData) }, func(t *TISM) { t.Strategy.Data = counting(MaxStrategyData + 1) }},
	} {
		within, beyond := ofSize(0).TISM, ofSize(0).TISM
		c.within(within)
		c.beyond(beyond)
		check.Is(t, name+" within", check.Err(ft.Decoded[TISM](codec.Encode(within))), nil)
		check.Is(t, name+" beyond", check.Err(ft.Decoded[TISM](codec.Encode(beyond))), codec.ErrMalformed)
	}
}

func TestSealingStopsAtTheLimitOrAnError(t *testing.T) {
	for room, want := range map[int64]error{10: nil, 9: ErrTooLarge} {
		nearlyFull := &TISM{Envelope: Envelope{Size: MaxSize - room}}
		check.Is(t, "ten more bytes", check.Err(nearlyFull.sealBody(bytes.NewReader(counting(10)), key.body(), io.Discard)), want)
	}
	broken := io.MultiReader(bytes.NewReader(counting(ChunkSize+1)), iotest.ErrReader(io.ErrUnexpectedEOF))
	check.Is(t, "a broken source", check.Err(Seal(Draft{Body: broken}, alice, key, io.Discard)), io.ErrUnexpectedEOF)
	_, closed := io.Pipe()
	closed.Close()
	check.Is(t, "a broken sink", check.Err(Seal(Draft{Body: bytes.NewReader(counting(MaxSmall + 1))}, alice, key, closed)), io.ErrClosedPipe)
}

func TestAnySummaryIsMadeToFit(t *testing.T) {
	long := "\xff" + strings.Repeat("é", MaxField)
	summary := Summary{Type: Type(long), Subject: long, MessageID: long, Parent: long, Preview: long, Date: -1}
	cut := "\uFFFD" + strings.Repeat("é", (MaxField-3)/2)
	want := Summary{Type: Type(cut), Subject: cut, MessageID: cut, Parent: cut, Preview: cut}
	check.Equal(t, "summary", check.Sure(seal(Draft{Summary: summary}, alice, key, nil).Open(key)).Summary, want)
}

func TestTheAuthorSignsEveryClearField(t *testing.T) {
	for name, change := range map[string]func(*TISM){
		"version": func(t *TISM) { t.Version++ },
		"created": func(t *TISM) { t.Created++ },
		"expires": func(t *TISM) { t.Expires++ },
		"routine": func(t *TISM) { t.Strategy.Routine++ },
		"data":    func(t *TISM) { t.Strategy.Data = []byte{1} },
		"size":    func(t *TISM) { t.Size-- },
		"chunks":  func(t *TISM) { slices.Reverse(t.Chunks) },
	} {
		m := ofSize(ChunkSize + 2)
		id := m.ID()
		change(m.TISM)
		check.Is(t, name, check.Err(m.Open(key)), keys.ErrSignature)
		check.Equal(t, name+" leaves the ID", m.ID() == id, false)
	}
}

func TestAReaderCannotChangeTheHead(t *testing.T) {
	for name, change := range map[string]func(*signedHead){
		"subject":   func(s *signedHead) { s.Head.Subject = "other" },
		"parent":    func(s *signedHead) { s.Head.Parent = "other" },
		"body hash": func(s *signedHead) { s.Head.BodyHash[0]++ },
		"author":    func(s *signedHead) { s.Head.Author = mallory.Certificate },
		"address":   func(s *signedHead) { s.Head.Author.Address = "mallory@m.example" },
	} {
		m := ofSize(1)
		m.reseal(change)
		check.Is(t, name, check.Err(m.Open(key)), keys.ErrSignature)
	}
}

func TestOnlyTheCommittedKeyOpens(t *testing.T) {
	m, other := ofSize(1), Key{2}
	check.Is(t, "another key", check.Err(m.Open(other)), keys.ErrOpen)
	m.Head = other.head().Seal(nil, 0, check.Sure(key.head().Open(nil, 0, m.Head)))
	check.Is(t, "a head that opens with an uncommitted key", check.Err(m.Open(other)), keys.ErrOpen)
	m.Commitment = other.commitment()
	check.Is(t, "a commitment that the author did not sign", check.Err(m.Open(other)), keys.ErrSignature)
}

func TestNoByteOfAWrongChunkIsReturned(t *testing.T) {
	for name, change := range map[string]func(chunks [][]byte) [][]byte{
		"swapped":   func(c [][]byte) [][]byte { return [][]byte{c[0], c[2], c[1]} },
		"repeated":  func(c [][]byte) [][]byte { return [][]byte{c[0], c[0], c[2]} },
		"cut short": func(c [][]byte) [][]byte { return [][]byte{c[0], c[1][1:], c[2]} },
		"missing":   func(c [][]byte) [][]byte { return c[:1] },
		"resealed":  func(c [][]byte) [][]byte { return [][]byte{c[0], key.body().Seal(nil, 1, counting(ChunkSize)), c[2]} },
	} {
		m := ofSize(3 * ChunkSize)
		m.chunks = change(m.chunks)
		body, err := m.read(key)
		check.Is(t, name, err, ErrChunk)
		check.Equal(t, name+": bytes read", len(body), ChunkSize)
		check.Equal(t, name+" passes for the end", errors.Is(err, io.EOF), false)
	}
}

func TestAChunkIsBoundToItsIndexEvenAgainstItsAuthor(t *testing.T) {
	m := ofSize(2 * ChunkSize)
	slices.Reverse(m.chunks)
	slices.Reverse(m.Chunks)
	m.reseal(func(s *signedHead) { s.Signature = alice.Sign("head", statement(m.Envelope, s.Head)) })
	check.Is(t, "reversed", check.Err(m.read(key)), keys.ErrOpen)
}

func TestIDsSortByTimeAndAreSpelledHashFirst(t *testing.T) {
	early, late := NewID(255, keys.Hash{0xff}), NewID(256, keys.Hash{})
	check.Equal(t, "order", early.Compare(late), -1)
	check.Equal(t, "time", late.Time(), 256)
	check.Equal(t, "start", early.String()[:3], "74a")
	check.Equal(t, "parsed", check.Sure(ParseID(early.String())), early)
	check.Is(t, "a prefix", check.Err(ParseID(early.String()[:8])), codec.ErrMalformed)
}

func TestRoutinesKeepTheirNumbers(t *testing.T) {
	for i, name := range []string{"hold", "pull", "keep", "instant", "flood", "popular"} {
		check.Equal(t, name, check.Sure(ParseRoutine(strings.ToUpper(name))), Routine(i+1))
	}
	check.Equal(t, "names", fmt.Sprint(Hold, Pull, Keep, Instant, Flood, Popular, Popular+1), "hold pull keep instant flood popular strategy 7")
	check.Equal(t, "none is refused", check.Err(ParseRoutine("none")) != nil, true)
}
