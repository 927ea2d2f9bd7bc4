package index

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/fold"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

func TestMeaning(t *testing.T) {
	m := newMailbox(t)
	m.add("From: =?utf-8?q?Ren=C3=A9e?= <renee (home) @example.org>\r\nSubject: a folded\r\n\tsubject\r\n" +
		"X-Empty:\r\nX-Tag: first\r\nX-Tag: second\r\n\r\n" +
		"a phrase that is \r\n  wrapped. Straße ΟΔΟΣ Cafe\u0301 ﬁnal Ｗｉｄｅ hy\u00adphen İSTANBUL kırmızı\r\n" +
		"東京都に\r\n住んでいます ｶﾞｲﾄﾞ 한글 Ꮳ the end")
	body := func(text string) Query { return Query{Text: text} }
	field := func(name, text string) Query { return Query{Text: text, In: InField, Field: name} }
	want := map[Query]bool{
		body("THAT is wrapped"): true, body("that iswrapped"): false, body("rase th"): true, body("phrase "): true, body("hras "): false,
		body("STRASSE"): true, body("οδός"): false, body("οδος"): true, body("café"): true, body("cafe"): false,
		body("final"): true, body("wide"): true, body("hyphen"): true, body("istanbul"): true, body("KIRMIZI"): true,
		body("京"): true, body("京都"): true, body("都京"): false, body("都に住んで"): true, body("に "): true, body("ガイド"): true,
		body("\u1112\u1161\u11ab"): true, body("하"): false, body("ꮳ"): true,
		body("d"): true, body("nd"): true, body("q"): false, body(""): true, body("folded"): false,

		field("SUBJECT", "folded subject"): true, field("subject", "subject:"): false, field("subject", "phrase"): false,
		field("from", "RENÉE"): true, field("from", "renee@example.org"): true, field("to", "renee"): false,
		field("x-empty", ""): true, field("empty", ""): false, field("to", ""): false, field("", ""): false,
		field("x-tag", "second"): true, field("x-tag", "first second"): false, field("x-tag", "folded"): false,

		{Text: "x-tag: sec", In: InMessage}: true, {Text: "the end", In: InMessage}: true, {Text: "second a", In: InMessage}: false,
		{Text: "folded", In: InGist}: true, {Text: "phrase", In: InGist}: true, {Text: "second", In: InGist}: false, {Text: "from", In: InGist}: false,
	}
	for _, choose := range []func([]tism.ID) ([]tism.ID, error){chooseNone, chooseAll} {
		for q, matches := range want {
			if got := m.findAfter(choose, q); (got != nil) != matches {
				t.Errorf("%+v gave %v, with %d segments", q, got, len(m.segments()))
			}
		}
	}
}

func TestSamplesAreFoundAndOutlined(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("../../letter/testdata", name))
		check.OK(t, err)
		return data
	}
	var samples map[string]struct {
		Subject string
		Word    string `json:"search_word"`
	}
	check.OK(t, json.Unmarshal(read("expected.json"), &samples))
	m, ids := newMailbox(t), map[string]tism.ID{}
	for name := range samples {
		ids[name] = m.add(string(read(name)))[0]
	}
	outlinesAgree := func() {
		for name, id := range ids {
			want, _ := letter.Outline(bytes.NewReader(read(name)))
			if got, err := m.Outline(t.Context(), id); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s has the outline %+v, %v", name, got, err)
			}
		}
	}
	outlinesAgree()
	for name, want := range samples {
		if got := m.find(Query{Text: want.Word}); want.Word != "" && !slices.Equal(got, []tism.ID{ids[name]}) {
			t.Errorf("%q found %v, and not only %s", want.Word, got, name)
		}
	}
	m.opened.Store(0)
	outlinesAgree()
	for name, want := range samples {
		if !slices.Contains(m.find(Query{Text: want.Subject, In: InField, Field: "Subject"}), ids[name]) {
			t.Errorf("%s is not found by its subject", name)
		}
	}
	if m.find(Query{Text: "nowhere to be found", In: InMessage}); m.opened.Load() != 0 || len(ids) != 16 {
		t.Errorf("outlines, subjects and a miss opened %d of %d messages", m.opened.Load(), len(ids))
	}
}

func TestTheFileShowsNoText(t *testing.T) {
	keysFor := func(word string) (all []kv.Key) {
		m := newMailbox(t)
		m.add("Subject: " + word + "\n\n" + word)
		m.settle()
		file, err := os.ReadFile(m.db.Path())
		if check.OK(t, err); bytes.Contains(file, []byte(word[:5])) {
			t.Errorf("%q is in the file", word)
		}
		check.OK(t, m.peek(func(tx *kv.Tx) {
			all = slices.Concat(listPages.Keys(tx, kv.Range{}), directories.Keys(tx, kv.Range{}), records.Keys(tx, kv.Range{}))
		}))
		return all
	}
	if one, other := keysFor("marmalade"), keysFor("the quick brown fox"); len(one) == 0 || !reflect.DeepEqual(one, other) {
		t.Errorf("the keys depend on the text: %x and %x", one, other)
	}
}

func TestAnUnreadableMessageHoldsNothingUp(t *testing.T) {
	m := newMailbox(t)
	ids := m.add("\nword one", "\nword two", "\nword three")
	m.away[ids[1]] = true
	if m.settle(); m.opened.Load() != 3 {
		t.Errorf("three messages were opened %d times", m.opened.Load())
	}
	if got := m.find(Query{Text: "word"}); !slices.Equal(got, []tism.ID{ids[0], ids[2]}) || len(m.warnings) != 1 || !errors.Is(m.warnings[0], errAway) {
		t.Errorf("found %v, with the warnings %v", got, m.warnings)
	}
	m.away = map[tism.ID]bool{ids[0]: true}
	m.now.Add(retryAfter.Microseconds())
	if m.settle() == 0 {
		t.Error("it was not tried again")
	}
	if got := m.find(Query{Text: "word"}); !slices.Equal(got, ids[1:]) || len(m.warnings) != 2 {
		t.Errorf("found %v, with the warnings %v", got, m.warnings)
	}
}

func TestASearchWorksOnAFullDisk(t *testing.T) {
	m, full := newMailbox(t), errors.New("no space left")
	ids := m.add("\none", "\ntwo")
	m.Update = func(func(*kv.Tx) error) error { return full }
	if got := m.find(Query{Text: "two"}); !slices.Equal(got, ids[1:]) || len(m.warnings) != 1 || !errors.Is(m.warnings[0], full) {
		t.Errorf("found %v, with the warnings %v", got, m.warnings)
	}
}

func TestAnInterruptionLosesNothing(t *testing.T) {
	m := newMailbox(t)
	ids := m.add("\none", "\ntwo")
	ctx, cancel := context.WithCancel(t.Context())
	m.Mail = oneByOne(func(ctx context.Context, id tism.ID) (*io.SectionReader, error) { cancel(); return m.open(ctx, id) })
	if _, err := m.Step(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a step gave %v", err)
	}
	if _, err := m.Search(ctx, []Query{{Text: "one"}}, chooseAll); !errors.Is(err, context.Canceled) {
		t.Errorf("a search gave %v", err)
	}
	if m.settle() != 1 || !slices.Equal(m.find(Query{Text: "one"}), ids[:1]) || m.warnings != nil {
		t.Errorf("it did not go on, and warned %v", m.warnings)
	}
}

func TestWhatIsTooLargeToKeepIsStillFound(t *testing.T) {
	r, m := rand.New(rand.NewPCG(1, 0)), newMailbox(t)
	varied := make([]rune, maxGrams+maxGrams/8)
	for i := range varied {
		varied[i] = '一' + r.Int32N(20_000)
	}
	ids := m.add("Subject: varied\n\n"+string(varied)+"needle", "Subject: "+strings.Repeat("long ", maxKept/4)+"needle\n\n")
	m.settle()
	for q, want := range map[Query][]tism.ID{
		{Text: "needle"}: ids[:1], {Text: "nee"}: ids[:1], {Text: "pin"}: nil, {Text: "varied", In: InGist}: ids[:1],
		{Text: "needle", In: InField, Field: "subject"}: ids[1:],
	} {
		if got := m.find(q); !slices.Equal(got, want) {
			t.Errorf("%+v found %v", q, got)
		}
	}
	if outline, err := m.Outline(t.Context(), ids[1]); err != nil || outline.End != int64(len(m.mail[ids[1]])) {
		t.Errorf("the outline is %v, %v", outline != nil, err)
	}
}

// repeated is a text that goes on for ever.
type repeated string

func (text repeated) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], text[(offset+int64(n))%int64(len(text)):])
	}
	return n, nil
}

func TestALargeMessageIsStreamed(t *testing.T) {
	const size = 6 << 20
	m := newMailbox(t)
	m.add("")
	m.Mail = oneByOne(func(context.Context, tism.ID) (*io.SectionReader, error) {
		return io.NewSectionReader(repeated("\none two one three"), 0, size), nil
	})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if m.find(Query{Text: "two one two"}) != nil || m.find(Query{Text: "three one two"}) == nil {
		t.Error("the results are wrong")
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > size/2 {
		t.Errorf("it took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestAPhraseIsFoundAcrossChunks(t *testing.T) {
	m := newMailbox(t)
	const phrase = "cafe\u0301 \n ｶﾞ\n語"
	for back := range len(phrase) + 8 {
		m.add("Subject:\n\n" + strings.Repeat("x", fold.Chunk-back) + phrase + strings.Repeat("y", 20))
	}
	if got := m.find(Query{Text: "xcafé ガ語y"}); !slices.Equal(got, m.ids()) {
		t.Errorf("found %d of %d", len(got), len(m.ids()))
	}
}

// FuzzFold puts a text across the end of a chunk, and looks for it by its grams.
func FuzzFold(f *testing.F) {
	for _, seed := range []string{"a  b\r\n", "e\u00ad\u0301", "\u1112\u1161\u11ab", "ㅎㅏ", "İi\u0307", "語 語", "\x00ß", "ᾳ\u0301"} {
		f.Add(seed, uint8(5))
	}
	f.Fuzz(func(t *testing.T, text string, back uint8) {
		const chunk = 160
		text = strings.ToValidUTF8(text[:min(len(text), 60)], "")
		whole := strings.Repeat("-", chunk-int(back%64)) + text + "-----"
		var streamed []byte
		set := gramSet{grams: map[gram]struct{}{}}
		check.OK(t, (&fold.Folder{Buffer: make([]byte, chunk)}).Stream(strings.NewReader(whole), func(piece []byte) error {
			streamed = append(streamed, piece...)
			set.write(piece)
			return nil
		}))
		if set.end(); string(streamed) != fold.Text(whole) {
			t.Fatalf("%+q streams as %+q", text, bytes.Trim(streamed, "-"))
		}
		if query := fold.Query(text); query != "" && bytes.Contains(streamed, []byte(query)) {
			probes, _ := probesFor(query, bodyZone)
			for _, p := range probes {
				met := false
				for g := range set.grams {
					met = met || p.low <= g && g <= p.high
				}
				if !met {
					t.Fatalf("%+q lacks %x", text, p)
				}
			}
		}
	})
}

func TestABatchEndsAtItsBudget(t *testing.T) {
	m := newMailbox(t)
	ids := m.add(slices.Repeat([]string{strings.Repeat("word ", 200)}, 60)...)
	gramsEach := len(m.read(t.Context(), ids[:1], budget{readers: 1}).slots)
	for _, limit := range []budget{{readers: 1, grams: 1 << 20, bytes: 5000}, {readers: maxReaders, grams: 5 * gramsEach, bytes: 1 << 20}} {
		if read := len(m.read(t.Context(), ids, limit).roll); read < 5 || read >= 5+maxReaders {
			t.Errorf("%+v took %d messages", limit, read)
		}
	}
}
