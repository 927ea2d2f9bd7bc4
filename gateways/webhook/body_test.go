package webhook

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/ums/internal/check"
)

const (
	jsonType      = "application/json"
	multipartType = "multipart/form-data; boundary=b"
)

func field(name, value string) string {
	return fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n", name, value)
}

func file(name, mediaType, content string) string {
	return fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=file; filename=%q\r\nContent-Type: %s\r\n\r\n%s\r\n", name, mediaType, content)
}

const end = "--b--\r\n"

// bodies has what each is taken for, as subject|text|id|files, or the status that refuses it.
var bodies = []struct{ mediaType, body, want string }{
	{"text/plain", "a=1&text=2\n", "|a=1&text=2\n|"},
	{"text/plain; charset=ISO-8859-1", "caf\xe9", "|café|"},
	{"Text/Plain", "\xff\xfeh\x00i\x00", "|hi|"},
	{"", "Disk 95% full & rising", "|Disk 95% full & rising|"},
	{formType, "load=5 on db1", "|load=5 on db1|"},
	{formType, `{"text": "by curl"}`, "|by curl|"},
	{formType, "subject=Hi%0D%0ABcc:+x&text=a;b+%E2%9C%93\n", "Hi Bcc: x|a;b ✓|"},
	{formType, "payload=%7B%22text%22%3A%22old%22%7D", "|old|"},
	{formType, "ToCountry=US&MessageSid=SM1&Body=Hello&From=%2B1555&MediaUrl0=https://m.example/1", "From +1555|Hello\nhttps://m.example/1|SM1"},
	{formType, "MessageSid=SM2&Body=&From=%2B1555", "From +1555||SM2"},
	{formType, "msisdn=4477&to=4488&messageId=0A&text=Hi&type=text", "From 4477|Hi|0A"},
	{jsonType, "\ufeff" + `{"Subject": "Build", "text": "It passed.", "message-id": 12345678901234567890}`, "Build|It passed.|12345678901234567890"},
	{jsonType, `{"id": "db1", "text": "Down again"}`, "|Down again|"},
	{jsonType, `{"username": "alice", "text": "T", "blocks": [{"text": {"text": "T"}}, {"fields": [{"text": "F"}]}]}`, "|T\nF|"},
	{jsonType, `{"attachments": [{"fallback": "no", "title": "A", "fields": [{"title": "K", "value": 5}]}, {"fallback": "B"}]}`, "|A\nK: 5\nB|"},
	{jsonType, `{"data": {"id": "e", "payload": {"id": "m", "text": "Hi", "from": {"phone_number": "+1"}, "media": [{"url": "https://m.example/2"}]}}}`, "From +1|Hi\nhttps://m.example/2|m"},
	{multipartType, field("subject", "Fax") + field("caller_id", "+1") + file("a.tif", "image/tiff", "II") + file("b.pdf", bytesType, "%PDF") + end, "Fax (from +1)|||a.tif image/tiff II|b.pdf  %PDF"},
	{multipartType, field("direction", "received") + field("fax", `{"id": 7, "from_number": "+1", "num_pages": 1}`) + file("a.pdf", "application/pdf", "%PDF") + end, "From +1||7|a.pdf application/pdf %PDF"},
	{multipartType, field("uuid", "u") + field("from", "1") + file("a.pdf", "application/pdf", "%PDF") + end, "From 1||u|a.pdf application/pdf %PDF"},
	{formType, "From=1&To=2&Type=mms&Body=Hi&MessageUUID=p&MediaCount=1&Media0=https://m.example/3", "From 1|Hi\nhttps://m.example/3|p"},
	{formType, "text=b&Text=a&TEXT=c", "|c\na\nb|"},
	{"audio/wav", "RIFF", "||| audio/wav RIFF"},

	{"text/plain", " \n", "422"},
	{"text/plain", "caf\xe9", "400"},
	{"text/plain", "h\x00i\x00", "400"},
	{"text/plain; charset=x", "a", "415"},
	{"text/html", "<p>", "415"},
	{"/", "a", "400"},
	{formType, "text=95% full", "400"},
	{formType, "text=R&D", "400"},
	{formType, "From=1&Words=lost", "422"},
	{jsonType, `{"text": "a"`, "400"},
	{jsonType, `{"text": "a"}{"text": "b"}`, "400"},
	{jsonType, `["a"]`, "400"},
	{jsonType, `{"words": "lost"}`, "422"},
	{jsonType, `{"subject": "S", "text": ["lost"]}`, "400"},
	{jsonType, `{"text": "` + strings.Repeat("a", maxStructured) + `"}`, "413"},
	{multipartType, field("text", "cut short"), "400"},
	{multipartType, strings.Repeat(file("a", "a/b", ""), maxFiles+1) + end, "413"},
	{"message/rfc822", "", "422"},
}

func TestWhatEachBodyIsTakenFor(t *testing.T) {
	for _, c := range bodies {
		got, err := parse(http.Header{"Content-Type": {c.mediaType}}, []byte(c.body))
		taken := got.Subject + "|" + got.Text + "|" + got.ID
		for _, f := range got.Files {
			taken += fmt.Sprintf("|%s %s %s", f.Name, f.MediaType, f.Content)
		}
		if err != nil {
			refused, _ := explain(err)
			taken = fmt.Sprint(refused.status)
		}
		check.Equal(t, fmt.Sprintf("%s %.60q", c.mediaType, c.body), taken, c.want)
	}
}

func TestOnlyAProvidersFormIsAnsweredInXML(t *testing.T) {
	for body, want := range map[string]bool{
		"AccountSid=AC1&Body=Hi": true, "MessageUUID=p&Text=Hi": true, "text=Hi": false, `{"message_uuid": "v", "text": "Hi"}`: false,
	} {
		check.Equal(t, body, check.Must(parse(http.Header{}, []byte(body)))(t).instruct, want)
	}
}

func TestALongSubjectIsKeptInTheText(t *testing.T) {
	long := strings.Repeat("é", maxSubject+1)
	got := check.Must(parseForm("text=Hi&subject="+long, ""))(t)
	check.Equal(t, "the message", got.Subject+"é|"+got.Text, long+"|"+long+"\n\nHi")
}

func FuzzParse(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.mediaType, []byte(c.body[:min(len(c.body), 1000)]))
	}
	f.Fuzz(func(t *testing.T, mediaType string, body []byte) {
		got, err := parse(http.Header{"Content-Type": {mediaType}}, body)
		if err != nil {
			if refused, _ := explain(err); refused.status/100 != 4 {
				t.Errorf("%v gives %d", err, refused.status)
			}
		} else if !utf8.ValidString(got.Subject+got.Text) || strings.ContainsAny(got.Subject, "\r\n") {
			t.Errorf("it is taken for %q and %q", got.Subject, got.Text)
		}
	})
}
