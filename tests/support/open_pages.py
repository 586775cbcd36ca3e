"""A page that stays open in a tab, and sends its forms as a browser without scripts would."""

from html.parser import HTMLParser
from urllib.parse import urljoin

from django.test import Client


def strict_browser(user=None):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client


class Tab(HTMLParser):
    def __init__(self, client, path, text=None):
        super().__init__()
        self.client, self.path, self.forms, self.inside = client, path, {}, None
        self.text = client.get(path).text if text is None else text
        self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.action, self.values = urljoin(self.path, given.get("action", "")), {}
        elif "disabled" in given or "form" in given:  # the latter belongs to another form
            return
        elif tag in ("select", "textarea", "button"):
            self.inside, self.element = tag, given
        elif tag == "option" and self.inside == "select":
            if "selected" in given or self.element["name"] not in self.values:
                self.values[self.element["name"]] = given["value"]
        elif tag == "input" and given.get("type") == "checkbox":
            if "checked" in given:
                self.values[given["name"]] = given.get("value", "on")
        elif tag == "input":
            self.values[given["name"]] = given.get("value", "")

    def handle_data(self, text):
        if self.inside == "textarea" and "name" in self.element:
            self.values[self.element["name"]] = text.removeprefix("\n").replace("\n", "\r\n")
        elif self.inside == "button":
            name = self.element.get("name")
            own = {name: self.element.get("value", "")} if name else {}
            self.forms[text.strip()] = (self.action, self.values | own)

    def handle_endtag(self, tag):
        if tag == self.inside:
            self.inside = None

    def click(self, button, client=None, **typed):
        action, values = self.forms[button]
        headers = {"Referer": f"http://testserver{self.path}"}
        return (client or self.client).post(action, values | typed, headers=headers)

    def after(self, button, **typed):
        """The page that the click ends on."""
        reply = self.click(button, **typed)
        if reply.status_code == 302:
            return Tab(self.client, reply["Location"].removeprefix("http://testserver"))
        return Tab(self.client, self.path, reply.text)
