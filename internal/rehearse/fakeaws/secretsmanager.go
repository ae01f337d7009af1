package fakeaws

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"
)

type storedSecret struct {
	arn      string
	versions map[string]secretValue // by id
	stages   map[string]string      // version ids
}

type secretValue struct {
	SecretString *string `json:",omitempty"`
	SecretBinary []byte  `json:",omitempty"`
}

// SecretVersion names what was put.
type SecretVersion struct{ ARN, ID string }

// PutSecret adds a version. It becomes AWSCURRENT, and the one before AWSPREVIOUS.
func (c *Cloud) PutSecret(name, value string) SecretVersion {
	return c.putSecret(name, secretValue{SecretString: &value})
}

// PutBinarySecret is PutSecret for a SecretBinary.
func (c *Cloud) PutBinarySecret(name string, value []byte) SecretVersion {
	return c.putSecret(name, secretValue{SecretBinary: value})
}

func (c *Cloud) putSecret(name string, value secretValue) SecretVersion {
	c.mu.Lock()
	defer c.mu.Unlock()
	secret := c.secrets[name]
	if secret == nil {
		secret = &storedSecret{arn: c.partialSecretARN(name) + "-" + rand.Text()[:6], versions: map[string]secretValue{}, stages: map[string]string{}}
		c.secrets[name], c.secrets[secret.arn], c.secrets[c.partialSecretARN(name)] = secret, secret, secret
	}
	id := newUUID()
	secret.versions[id] = value
	secret.stages["AWSCURRENT"], secret.stages["AWSPREVIOUS"] = id, secret.stages["AWSCURRENT"]
	return SecretVersion{ARN: secret.arn, ID: id}
}

func (c *Cloud) partialSecretARN(name string) string {
	return c.arn("secretsmanager", c.region, "secret:"+name)
}

type getSecretValueInput struct {
	SecretID     string `json:"SecretId"`
	VersionID    string `json:"VersionId"`
	VersionStage string
}

func (c *Cloud) routeSecretsManager(r *request) (operation, bool) {
	return jsonAction(c, r, SecretsManager, "secretsmanager.GetSecretValue", c.getSecretValue)
}

func (c *Cloud) getSecretValue(caller *principal, in getSecretValueInput) (any, *apiError) {
	secret, resource := c.secrets[in.SecretID], in.SecretID
	if secret != nil {
		resource = secret.arn
	} else if !strings.HasPrefix(resource, "arn:") {
		resource = c.partialSecretARN(resource) + "-000000"
	}
	if refused := caller.may("secretsmanager:GetSecretValue", resource); refused != nil {
		return nil, refused
	}
	if in.VersionID != "" && (len(in.VersionID) < 32 || len(in.VersionID) > 64) {
		return nil, refusal(http.StatusBadRequest, "ValidationException", "VersionId must have 32 to 64 characters")
	}
	if secret == nil {
		return nil, notFound("Secrets Manager can't find the specified secret.")
	}
	value, exists := secret.versions[cmp.Or(in.VersionID, secret.stages[cmp.Or(in.VersionStage, "AWSCURRENT")])]
	if !exists {
		return nil, notFound("Secrets Manager can't find the specified secret value for " + cmp.Or(in.VersionID, in.VersionStage))
	}
	return value, nil
}
