package target

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
)

// Options are where a new target departs from its kind. The zero value takes
// the kind as it is.
type Options struct {
	// ExpireAfter is the age at which its messages are deleted.
	ExpireAfter time.Duration
	// ExpireAt is when the whole target is.
	ExpireAt time.Time
	// Unstored posts reach those who are online, and no disk.
	Unstored bool
	// Retractable says whether posters may take back their posts.
	Retractable *bool
	Direction   Direction
	Audience    Audience
	Strategy    tism.Routine
	// Goal is the average look-up that the strategy popular aims under.
	Goal    time.Duration
	Mirrors []keys.Domain
	// Quorum is how many homes must sign for a post: by default, [UsualQuorum].
	Quorum int
	// MaxSize bounds a message, in bytes.
	MaxSize int64
	// Media is what every post must carry: a media type, or one's first half.
	Media string
	// Topic tells its readers what it is about.
	Topic string
}

// Design is all that a new target is made from, besides its keys.
type Design struct {
	Lifetime Lifetime
	// Terms lack the sealed title.
	Terms Terms
	// Title lacks the name.
	Title Title
}

// UsualQuorum is half of the homes, rounded up. Posting then goes on with any
// one of two or more gone, and a post outlives any one of three or more.
func UsualQuorum(homes int) int { return (homes + 1) / 2 }

// mediaForm is a type and perhaps a subtype (RFC 6838 section 4.2).
var mediaForm = regexp.MustCompile(`^[a-z0-9][\w!#$&^.+-]{0,62}(/([a-z0-9][\w!#$&^.+-]{0,126})?)?$`)

// Design applies options to the kind, and refuses a mix that cannot work.
func (k Kind) Design(home keys.Domain, o Options, now tism.Time) (Design, error) {
	p, known := k.Preset()
	if !known {
		return Design{}, k.unknown()
	}
	title := Title{Kind: k, Topic: o.Topic}
	if o.Direction != "" {
		if _, err := ParseDirection(string(o.Direction)); err != nil {
			return Design{}, err
		}
		title.Invited, p.Invited = o.Direction.Rights(), o.Direction.Rights()
	}
	if title.Media = strings.ToLower(o.Media); o.Media != "" && !mediaForm.MatchString(title.Media) {
		return Design{}, fmt.Errorf("%.40q is not a media type; try image or application/pdf", o.Media)
	}
	p.Routine, p.MaxSize = cmp.Or(o.Strategy, p.Routine), cmp.Or(o.MaxSize, p.MaxSize)
	terms := p.Terms(home)
	terms.Version, terms.Audience, terms.Mirrors = keys.Current, o.Audience, o.Mirrors
	terms.Quorum = cmp.Or(o.Quorum, UsualQuorum(len(terms.Homes())))
	var err error
	if terms.Strategy, err = terms.Strategy.WithGoal(o.Goal); err != nil {
		return Design{}, err
	}
	lifetime, err := o.lifetime(p.Lifetime, now)
	return Design{lifetime, terms, title}, cmp.Or(err, CheckTopic(o.Topic), terms.Check(), lifetime.Suits(terms))
}

func (o Options) lifetime(l Lifetime, now tism.Time) (Lifetime, error) {
	retention := o.ExpireAfter / time.Second
	if o.ExpireAfter != 0 && (retention < 1 || retention > math.MaxUint32) {
		return l, fmt.Errorf("messages cannot expire after %v; choose between a second and a century", o.ExpireAfter)
	}
	if !o.ExpireAt.IsZero() {
		left := o.ExpireAt.Sub(now.Std())
		if left <= 0 || left/time.Second > math.MaxUint32 {
			return l, errors.New("a target must expire in the future, and within a century")
		}
		l.Expires = now.Add(left)
	}
	l.Retention, l.Unstored = Seconds(retention), l.Unstored || o.Unstored
	if l.Retractable = l.Retractable && !l.Unstored; o.Retractable != nil {
		l.Retractable = *o.Retractable
	}
	if l.Unstored && (l.Retention != 0 || l.Retractable) {
		return l, errors.New("a target that stores nothing has no messages to expire or to retract")
	}
	return l, nil
}

// Suits refuses terms that an owner has no use for with this lifetime.
func (l Lifetime) Suits(t Terms) error {
	switch routine := t.Strategy.Routine; {
	case routine == tism.None || routine > tism.Popular:
		return fmt.Errorf("there is no %s", routine)
	case l.Unstored && len(t.Mirrors) > 0:
		return errors.New("a target that stores nothing has nothing to mirror")
	case l.Unstored && routine != tism.Instant:
		return fmt.Errorf("a target that stores nothing has the strategy instant, not %s", routine)
	}
	return nil
}
