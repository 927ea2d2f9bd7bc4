package hosted

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// passenger is a user whose chat and mail clients come and go.
type passenger struct {
	*chatter
	folders *ua.Login // nil without a mail client
	heard   []string
}

// hearUpTo notes all posts up to one.
func (p *passenger) hearUpTo(text string) {
	for !slices.Contains(p.heard, text) {
		p.heard = append(p.heard, p.next(ua.Posted).Post.Text)
	}
}

func (p *passenger) toggleFolders(r *rig) {
	if p.folders == nil {
		p.folders = check.Must(r.Login(p.t.Context(), p.name, string(p.password)))(p.t)
		return
	}
	p.folders.Close()
	p.folders = nil
}

func TestNothingIsLostOrDoubledAsLoginsComeAndGo(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { travel(t, rand.New(rand.NewPCG(seed, 5))) })
	}
}

func travel(t *testing.T, random *rand.Rand) {
	r := newRig(t)
	owner, member := &passenger{chatter: r.chatter("ann")}, &passenger{chatter: r.chatter("ben")}
	both := []*passenger{owner, member}
	found(t, owner.Agent, ua.TargetOptions{}, member.Agent)
	var standing []string
	post := func(p *passenger, text string) tism.ID {
		id := say(t, p.Agent, text)[0].ID
		p.hearUpTo(text)
		return id
	}
	for step := range 40 {
		switch p, text := both[random.IntN(2)], fmt.Sprint("line ", step); random.IntN(12) {
		case 0, 1, 2:
			p.toggleFolders(r)
		case 3:
			check.Must(owner.Rotate(t.Context(), room))(t)
			check.OK(t, member.Sync(t.Context()))
		case 4:
			check.Must(p.Retract(t.Context(), post(p, "retracted "+text)))(t)
		case 5:
			for _, p := range both {
				p.leave()
				p.folders = nil
			}
			check.OK(t, r.Close())
			r.server.Restart()
			r.newHost()
			for _, p := range both {
				p.come(r)
			}
		default:
			post(p, text)
			standing = append(standing, text)
		}
	}
	post(owner, "the end")
	standing = append(standing, "the end")
	for _, p := range both {
		p.hearUpTo("the end")
		check.Equal(t, "posts heard twice", len(p.heard)-len(slices.Compact(slices.Sorted(slices.Values(p.heard)))), 0)
		check.Same(t, "heard", slices.DeleteFunc(p.heard, func(text string) bool { return text[0] == 'r' }), standing)
		check.Same(t, "history", history(t, p.Agent), standing)
		if p.folders == nil {
			p.toggleFolders(r)
		}
		check.Eventually(t, p.name+"'s folder is whole", func() bool { return count(p.Agent, room) == len(standing) })
		check.Same(t, "history with folders", history(t, p.Agent), standing)
	}
}

func TestARetractionIsHeardOnceWhileFoldersAreWanted(t *testing.T) {
	r := newRig(t)
	ann, ben := &passenger{chatter: r.chatter("ann")}, r.chatter("ben")
	found(t, ann.Agent, ua.TargetOptions{}, ben.Agent)
	ann.toggleFolders(r)
	said := say(t, ben.Agent, "one", "two")
	ann.hears("one", "two")
	for i, p := range said {
		check.Eventually(t, "the folder has the post", func() bool { return count(ann.Agent, room) == 2-i })
		check.Must(ben.Retract(t.Context(), p.ID))(t)
		check.Eventually(t, "the folder has lost it", func() bool { return count(ann.Agent, room) == 1-i })
		check.Equal(t, "what is withdrawn", ann.next(ua.Withdrawn).Post.ID, p.ID)
	}
}

func TestANewcomerHearsOnlyAPageOfThePast(t *testing.T) {
	r := newRig(t)
	ann, ben := r.chatter("ann"), r.chatter("ben")
	found(t, ann.Agent, ua.TargetOptions{})
	numbered := func(what string) (texts []string) {
		for i := range wire.MaxItems + 20 {
			texts = append(texts, fmt.Sprint(what, i))
		}
		for some := range slices.Chunk(texts, wire.MaxItems) {
			say(t, ann.Agent, some...)
		}
		return texts
	}
	past := numbered("past ")
	admit(t, ann.Agent, ben.Agent)
	ben.leave()
	since := numbered("since ")
	check.Must(ann.Rotate(t.Context(), room))(t)
	since = append(since, numbered("rotated ")...)

	ben.come(r)
	heard := passenger{chatter: ben}
	heard.hearUpTo(since[len(since)-1])
	check.Same(t, "heard", heard.heard, append(past[len(past)-wire.MaxItems:], since...))
	first := check.Must(ben.History(t.Context(), room, ua.Span{Oldest: true, Limit: 1}))(t)
	check.Equal(t, "the start of the history", first[0].Text, past[0])
}

func TestThePresentIsAfterAPostThatIsDatedAhead(t *testing.T) {
	r := newRig(t)
	dan, ann := r.device("dan"), r.chatter("ann")
	found(t, dan.Agent, ua.TargetOptions{}, ann.Agent)
	r.server.Advance(5 * time.Minute)
	say(t, dan.Agent, "by a fast clock")
	r.server.Advance(-5 * time.Minute)
	ann.hears("by a fast clock")
	fresh := &chatter{t: t, name: ann.name, listener: check.Must(ann.Listen(t.Context(), ""))(t)}
	defer fresh.listener.Close()
	say(t, dan.Agent, "new")
	fresh.hears("new")
}
