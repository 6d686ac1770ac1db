package webhook

import (
	"net/url"
	"regexp"
	"strings"

	"allot/internal/desk"
)

// mask is shown in place of the secret in a URL.
const mask = "****"

// credentials finds what url.Parse takes for the user and password: all up to the last @ before the path.
// Working on the text keeps the rest of a URL spelled as it was sent.
var credentials = regexp.MustCompile(`^[^/?#]*//([^/?#]+)@`)

// cutCredentials returns a URL in three parts. Without credentials, all of it is in the first.
func cutCredentials(address string) (before, userinfo, after string) {
	at := credentials.FindStringSubmatchIndex(address)
	if at == nil {
		return address, "", ""
	}
	return address[:at[2]], address[at[2]:at[3]], address[at[3]:]
}

// maskURL hides a password. A user name without one is a token, so then that is hidden.
func maskURL(address string) string {
	before, userinfo, after := cutCredentials(address)
	switch user, password, _ := strings.Cut(userinfo, ":"); {
	case password != "":
		return before + user + ":" + mask + after
	case user != "":
		return before + mask + after
	}
	return address
}

func isMasked(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	password, _ := parsed.User.Password()
	return password == mask || password == "" && parsed.User.Username() == mask
}

// unmaskURL puts the stored URL's secret into a masked one. Only the path and the query
// may differ, or whoever can change a subscription could have its password sent to them.
func unmaskURL(masked, stored string) (string, error) {
	given, badGiven := url.Parse(masked)
	was, badStored := url.Parse(maskURL(stored))
	if badGiven != nil || badStored != nil || given.Scheme != was.Scheme || !strings.EqualFold(given.Host, was.Host) ||
		given.User.String() != was.User.String() {
		return "", desk.Invalid("url has %s for a password, which keeps the stored one only with the same scheme, user, host and port; send the password itself", mask)
	}
	before, _, after := cutCredentials(masked)
	_, userinfo, _ := cutCredentials(stored)
	return before + userinfo + after, nil
}
