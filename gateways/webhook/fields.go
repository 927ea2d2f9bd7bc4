package webhook

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/ua/inlet"
)

// The names by which scripts and providers call each thing, as [plain] spells them,
// best first.
var (
	textNames    = []string{"text", "body", "message", "content", "transcriptiontext"}
	subjectNames = []string{"subject", "title"}
	senderNames  = []string{"from", "msisdn", "sender", "originator", "fromnumber", "callerid"}
	idNames      = []string{"messagesid", "smssid", "recordingsid", "faxsid", "messageuuid", "messageid", "faxid"}
	// looseIDNames count only beside a sender. A script's may name a host or a check,
	// which can say the same thing twice.
	looseIDNames = []string{"id", "uuid"}
	// linkName matches those of media that stay with the provider.
	linkName = regexp.MustCompile(`^(mediaurl\d*|media\d+|recordingurl)$`)
)

const (
	keyName = "idempotencykey"
	// payloadName is that of the field in which a form for Slack has its JSON.
	payloadName = "payload"
	// faxName is that of the field in which Phaxio describes a fax, in JSON.
	faxName = "fax"
)

// plain makes Message-ID, messageId and message_id one name.
func plain(name string) string { return strings.ToLower(separators.Replace(name)) }

var separators = strings.NewReplacer("-", "", "_", "")

func isKnown(name string) bool {
	name = plain(name)
	return slices.Contains(slices.Concat(textNames, subjectNames, senderNames, idNames, looseIDNames), name) ||
		name == keyName || name == payloadName || name == faxName || name == "to" || name == "accountsid" || linkName.MatchString(name)
}

// fields are the values of a form or a JSON object, by their plain names.
type fields map[string][]string

func (f fields) add(name, value string) {
	if strings.TrimSpace(value) != "" {
		f[plain(name)] = append(f[plain(name)], value)
	}
}

// first returns the values under the first of some names that has any.
func (f fields) first(names ...string) string {
	for _, name := range names {
		if values := f[name]; len(values) > 0 {
			return strings.Join(values, "\n")
		}
	}
	return ""
}

// message puts the sender that a provider names in the subject, since it is only a
// claim, and the addresses of media in the text, since they are never fetched.
func (f fields) message(files []inlet.File) (received, error) {
	if payload := f.first(payloadName); payload != "" && f.first(textNames...) == "" {
		got, err := parseJSON(payload)
		got.Files = files
		return got, err
	}
	fax := object{faxName: json.RawMessage(f.first(faxName))}.child(faxName)
	f.add("from_number", scalar(fax["from_number"]))
	f.add("fax_id", scalar(fax["id"]))
	var got received
	got.Files, got.ID, got.Key = files, f.first(idNames...), f.first(keyName)
	got.Subject, got.Text = oneLine(f.first(subjectNames...)), f.first(textNames...)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if linkName.MatchString(name) {
			got.Text = strings.TrimLeft(got.Text+"\n"+f.first(name), "\n")
		}
	}
	// An SMS may be empty. Without any field for text, though, it may be in one that is not known.
	sender, blank := oneLine(f.first(senderNames...)), got.Subject+got.Text == "" && len(files) == 0
	if sender != "" && got.ID == "" {
		got.ID = f.first(looseIDNames...)
	}
	switch {
	case sender == "" || blank && f.first("messagesid", "smssid") == "":
	case got.Subject == "":
		got.Subject = fmt.Sprintf("From %.100s", sender)
	default:
		got.Subject += fmt.Sprintf(" (from %.100s)", sender)
	}
	if short := fmt.Sprintf("%.*s", maxSubject, got.Subject); short != got.Subject {
		got.Subject, got.Text = short, strings.TrimSuffix(got.Subject+"\n\n"+got.Text, "\n\n")
	}
	return got, nil
}

// maxSubject is the most characters in a subject. All of a longer one starts the text.
const maxSubject = 250

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
