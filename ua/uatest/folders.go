package uatest

import (
	"fmt"
	"maps"
	"strings"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

// MustFolder is Folder.
func (d *Device) MustFolder(name ua.Folder) ua.FolderInfo {
	d.T.Helper()
	return check.Must(d.Folder(name))(d.T)
}

// Copies returns those in a folder.
func (d *Device) Copies(name ua.Folder) []ua.Copy {
	d.T.Helper()
	return check.Must(d.Look(d.MustFolder(name).ID, ua.Revision{}))(d.T).Copies
}

// Numbers returns their numbers.
func (d *Device) Numbers(f ua.Folder) (all []ua.Number) {
	for _, c := range d.Copies(f) {
		all = append(all, c.Number)
	}
	return all
}

// MustAppend files mail as a mail client does.
func (d *Device) MustAppend(name ua.Folder, mail string, flags ...ua.Flag) ua.Number {
	d.T.Helper()
	return check.Must(d.Append(d.Ctx, d.MustFolder(name).ID, ua.Filing{Mail: strings.NewReader(mail), Flags: flags}))(d.T)
}

// MustExpunge deletes copies as a mail client does.
func (d *Device) MustExpunge(name ua.Folder, numbers ...ua.Number) {
	d.T.Helper()
	d.OK(d.ChangeFlags(d.MustFolder(name).ID, numbers, ua.FlagChange{Add: []ua.Flag{ua.Deleted}}))
	d.OK(d.Expunge(d.MustFolder(name).ID, numbers))
}

// Mirror is a mail client's view of a folder, kept by updates alone.
type Mirror struct {
	revision ua.Revision
	copies   map[ua.Number]string
}

func describeCopy(c ua.Copy) string { return fmt.Sprintf("%s %q", c.Message, c.Flags) }

// Check updates the mirror, and compares it and the counts with the whole folder.
func (m *Mirror) Check(d *Device, id ua.FolderID) ua.Update {
	d.T.Helper()
	update := check.Must(d.Look(id, m.revision))(d.T)
	if m.revision = update.Revision; update.Whole {
		m.copies = map[ua.Number]string{}
	}
	for _, n := range update.Gone {
		delete(m.copies, n)
	}
	for _, c := range update.Copies {
		m.copies[c.Number] = describeCopy(c)
	}
	whole, unseen := map[ua.Number]string{}, 0
	for _, c := range check.Must(d.Look(id, ua.Revision{}))(d.T).Copies {
		if whole[c.Number] = describeCopy(c); !ua.Seen.In(c.Flags) {
			unseen++
		}
	}
	if f := update.Folder; !maps.Equal(m.copies, whole) || f.Messages != len(whole) || f.Unseen != unseen {
		d.T.Fatalf("updates of %+v gave %v, and it has %v", f, m.copies, whole)
	}
	return update
}
