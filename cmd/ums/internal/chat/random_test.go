package chat

import (
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// awkward has what is wide, what has no width, and what a terminal would obey. The
// code that colours is one that no style has, so that the screen's check meets it.
var awkward = []string{
	"日本語のテキスト", "e\u0301\u0302", "👨‍👩‍👧‍👦", "❤️🇳🇱👍🏽", "नमस्ते", "\u0301", "\u0600", "\x1b[2J", "\x1b[38:5:1m", "\x1b]0;x\a", "\u009b1A",
	"\u202eevil", "\u2067", "\r", "\n", "\t", " ", "\x00\b", strings.Repeat("long", 40), "some plain words ",
}

func awkwardText(random *rand.Rand, pieces int) string {
	text := "x"
	for range random.IntN(pieces) {
		text += awkward[random.IntN(len(awkward))]
	}
	return text
}

// The screen itself checks that each frame fits and is harmless.
func TestEveryFrameFitsUnderRandomKeysAndSizes(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	random := rand.New(rand.NewPCG(5, 24))
	check.OK(t, w.Alice.SetTopic(w.Alice.Ctx, "ops", "日本語 👨‍👩‍👧‍👦 "+strings.Repeat("topic ", 30)))
	check.OK(t, w.Alice.CreateFolder("書類 👍🏽 e\u0301 and a long name"))
	var texts []string
	for range 80 {
		texts = append(texts, awkwardText(random, 20))
	}
	posts := w.Bob.MustSay("ops", texts...)
	history(w.Bob, "ops", len(texts))
	check.Must(w.Bob.Say(w.Bob.Ctx, "ops", ua.Line{Text: "an answer", Parent: posts[3].ID}))(t)
	for i := range 4 {
		w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{
			To: []string{w.Alice.Addr(), "ops"}[i%2:][:1], Subject: strings.Join(awkward[:13], ""), Text: strings.NewReader(awkwardText(random, 200)),
			Attachments: uatest.Attach(strings.Join(awkward[:13], ""), []byte("content")),
		}))
	}
	history(w.Alice, "ops", len(texts)+3)

	// There is no s, which would save files wherever the next keys say.
	keys := strings.Fields(`enter enter enter esc esc esc tab tab up up up up down down left right pgup pgup pgdown home end backspace delete f1
		ctrl+n ctrl+n ctrl+p ctrl+f ctrl+j ctrl+u ctrl+w ctrl+k ctrl+t ctrl+r ctrl+s ctrl+x r R t t p m / ? U E I J A X y x 語 👍`)
	s := open(w.Alice, "ops")
	s.shows("bob@b.example")
	for step := range 800 {
		switch roll := random.IntN(100); {
		case step == 400:
			s.give(tea.ModeReportMsg{Mode: ansi.ModeUnicodeCore, Value: ansi.ModeSet})
		case roll < 2:
			s.give(tea.WindowSizeMsg{Width: random.IntN(12), Height: random.IntN(8)})
		case roll < 9:
			s.give(tea.WindowSizeMsg{Width: 10 + random.IntN(110), Height: 1 + random.IntN(40)})
		case roll < 13:
			s.give(tea.PasteMsg{Content: awkwardText(random, 10) + "\xff"})
		case roll < 15:
			s.m.prompt = nil
			s.m.run([]string{"to ops", "to inbox", "to bob", "search x"}[random.IntN(4)], func() {})
		case roll < 25:
			s.give(<-s.messages) // The clock ticks, if nothing else does.
		default:
			s.press(keys[random.IntN(len(keys))])
		}
		for waiting := true; waiting; {
			select {
			case message := <-s.messages:
				s.give(message)
			default:
				waiting = false
			}
		}
	}
}

func TestASmallScreenIsUsable(t *testing.T) {
	w := uatest.NewWorld(t)
	room(w, ua.TargetOptions{})
	s := open(w.Alice)
	s.give(tea.WindowSizeMsg{Width: 30, Height: 8})
	w.Bob.MustSay("ops", "Can you see this?")
	s.shows("ops +1 ")
	s.press("down", "down", "enter")
	s.shows("Can you see this")
	s.enter("Yes")
	s.shows("Yes ✓")
	s.press("f1")
	s.shows("Anywhere")
}
