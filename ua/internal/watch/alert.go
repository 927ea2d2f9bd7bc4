package watch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/present"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Pace is that of the catching up which [Alert] follows.
type Pace bool

// The paces.
const (
	// Thorough has taken in every target, and leaves time to fetch large bodies.
	Thorough Pace = true
	// Quick has read the feed alone.
	Quick Pace = false
)

// Alert files the alerts that are due, and returns once this device has them. It
// warns of any that the server refuses, which stay due.
func Alert(ctx context.Context, d *device.Device, pace Pace) (err error) {
	if pace == Thorough {
		err = beginAll(d)
	}
	if err == nil {
		err = alertReceived(ctx, d, pace)
	}
	if err == nil {
		err = alertAnnounced(ctx, d)
	}
	if err == nil || device.CutOff(err) {
		return err
	}
	d.Warn(fmt.Errorf("alerts have to wait: %w", err))
	return nil
}

// alert tells the user that a post meets a watch. All its texts may be a stranger's.
type alert struct {
	watch saved
	// about is the post's ID as text, or names a gap in the announcements.
	about   string
	subject string
	// lines say where the post is, and how to get at it.
	lines   []string
	excerpt string
}

// mark is the same on every device, and whichever way the post has become known.
func (a alert) mark() keys.Hash { return keys.Hash(a.watch.Seed.Derive("alert mark", []byte(a.about))) }

func (a alert) messageID() string { return a.watch.id.AlertID(a.about) }

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// sender returns the address that a watch's alerts are from.
func (w saved) sender() letter.Mailbox {
	name, err := keys.ParseName(w.Name)
	if err != nil {
		name, _ = keys.ParseName(strings.Trim(notInNames.ReplaceAllString(strings.ToLower(w.Name), "-"), "-"))
	}
	return letter.Mailbox{Name: "Watch " + w.Name, Address: string(cmp.Or(name, "watch").At(address.WatchDomain))}
}

// seal writes the alert as mail, in which the post's own words can start no line.
func (a alert) seal(ctx context.Context, porter intake.Porter) (*intake.Parcel, error) {
	const subjectLength, excerptLength = 300, 200
	var text, mail bytes.Buffer
	for _, line := range a.lines {
		fmt.Fprintln(&text, present.Line(line, tism.MaxField))
	}
	if excerpt := present.Line(a.excerpt, excerptLength); excerpt != "" {
		fmt.Fprintf(&text, "\n> %s\n", excerpt)
	}
	header := letter.Header{
		From: []letter.Mailbox{a.watch.sender()}, Subject: present.Line(a.subject, subjectLength), Date: porter.Now().Std(), MessageID: a.messageID(),
	}
	mail.WriteString("Auto-Submitted: auto-generated\r\n") // RFC 3834 section 5
	if _, err := (letter.Draft{Header: header, Text: &text}).WriteTo(&mail); err != nil {
		return nil, err
	}
	return porter.Seal(ctx, &mail, tism.Alert)
}

// file has the server take those of some alerts that the user has not had, and brings them here.
func file(ctx context.Context, d *device.Device, due []alert) error {
	const perRequest = 64
	for some := range slices.Chunk(due, perRequest) {
		if err := fileSome(ctx, d, some); err != nil {
			return err
		}
	}
	return nil
}

func fileSome(ctx context.Context, d *device.Device, due []alert) error {
	// Reading bodies may have taken long, and meanwhile a watch may have been removed.
	if err := d.CatchUp(ctx); err != nil {
		return err
	}
	var into shelf.Folder
	err := d.Apply(func(s device.Tx) {
		due = slices.DeleteFunc(slices.Clone(due), func(a alert) bool { return !a.watch.lasts(s) || s.Alerted(a.messageID()) })
		if len(due) > 0 {
			into = s.MakeFolder(shelf.Alerts)
		}
	})
	if err != nil || len(due) == 0 {
		return err
	}
	porter, posts, now := d.Porter(), make([]intake.Post, len(due)), d.AgentNow()
	for i, a := range due {
		// A parcel this small has nothing to close.
		parcel, err := a.seal(ctx, porter)
		if err != nil {
			return err
		}
		filing := target.Filing{Folder: string(into.ID), Received: now + tism.Time(i)}
		posts[i] = intake.Post{Parcel: parcel, To: d.Self.Own, Box: target.Box{Filing: &filing}, Mark: a.mark()}
	}
	admitted, err := porter.Admit(ctx, posts, false)
	if err == nil {
		err = d.Apply(func(s device.Tx) { s.Witness(admitted.Witness) })
	}
	if err != nil {
		return err
	}
	return d.CatchUp(ctx)
}
