package uatest

import (
	"fmt"
	"io"
	"slices"

	"example.org/ums/internal/check"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// MustList returns all of a folder.
func (d *Device) MustList(folder ua.Folder) []ua.Message {
	d.T.Helper()
	var all []ua.Message
	for m, err := range d.List(folder, 0) {
		d.OK(err)
		all = append(all, m)
	}
	return all
}

// Has syncs, and checks the subjects in a folder.
func (d *Device) Has(folder ua.Folder, want ...string) {
	d.T.Helper()
	d.MustSync()
	var got []string
	for _, m := range d.MustList(folder) {
		got = append(got, m.Subject)
	}
	if !slices.Equal(got, want) {
		d.T.Fatalf("%s of %s on %s has %q, want %q", folder, d.Address(), d.DeviceName(), got, want)
	}
}

// AwaitMessages waits for news, and asks for none.
func (d *Device) AwaitMessages(folder ua.Folder, count int) {
	d.T.Helper()
	for changed := d.Changed(); d.MustFolder(folder).Messages != count; changed = d.Changed() {
		select {
		case <-changed:
		case <-d.Ctx.Done():
			d.T.Fatalf("%s never had %d messages", folder, count)
		}
	}
}

// AwaitSubjects syncs until a folder has some subjects, once each, in any order.
func (d *Device) AwaitSubjects(folder ua.Folder, want ...string) {
	d.T.Helper()
	var got []string
	check.Eventually(d.T, fmt.Sprintf("%s of %s has %q", folder, d.Address(), want), func() bool {
		d.MustSync()
		got = nil
		for _, m := range d.MustList(folder) {
			got = append(got, m.Subject)
		}
		return len(got) >= len(want)
	})
	check.Same(d.T, string(folder), slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// MustMessage is Message.
func (d *Device) MustMessage(id tism.ID) ua.Message {
	d.T.Helper()
	return check.Must(d.Message(id))(d.T)
}

// MustBody returns all of a body.
func (d *Device) MustBody(id tism.ID) []byte {
	d.T.Helper()
	return check.Must(io.ReadAll(check.Must(d.Body(d.Ctx, id))(d.T)))(d.T)
}

// MustMail returns all of a message as a mail client gets it.
func (d *Device) MustMail(id tism.ID) string {
	d.T.Helper()
	return string(check.Must(io.ReadAll(check.Must(d.Mail(d.Ctx, id))(d.T)))(d.T))
}

// Attachments returns those of a message, by name.
func (d *Device) Attachments(id tism.ID) map[string][]byte {
	d.T.Helper()
	found := map[string][]byte{}
	d.OK(d.Read(d.Ctx, id, letter.Visitor{Attachment: func(name, _ string, content io.Reader) (err error) {
		found[name], err = io.ReadAll(content)
		return err
	}}))
	return found
}

// Summary returns all that a device lists, a line for each thing.
func (d *Device) Summary() (lines []string) {
	for _, folder := range append(check.Must(d.Folders())(d.T), ua.FolderInfo{Name: ua.All}) {
		lines = append(lines, fmt.Sprintf("folder %s: %d, %d unseen, %d deleted", folder.Name, folder.Messages, folder.Unseen, folder.Deleted))
		for _, m := range d.MustList(folder.Name) {
			lines = append(lines, fmt.Sprintf("in %s: %.10s %q from %s (%s) via %q to %q, flags %q",
				folder.Name, m.ID, m.Subject, m.From, m.Trust, m.Via, m.To, m.Flags))
		}
	}
	for _, c := range check.Must(d.Contacts())(d.T) {
		lines = append(lines, fmt.Sprintf("contact %+v", c))
	}
	for _, t := range check.Must(d.Targets())(d.T) {
		lines = append(lines, fmt.Sprintf("target %s %.10s, phase %v", t.Name, t.ID, t.Terms.Phase))
	}
	return lines
}

// Found returns the subjects of the messages that a search finds.
func (d *Device) Found(folder ua.Folder, last int, words ...string) (subjects []string) {
	d.T.Helper()
	for m, err := range d.Matches(d.Ctx, words, folder, last) {
		d.OK(err)
		subjects = append(subjects, m.Subject)
	}
	return subjects
}
