from django import forms
from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "parts/form_fields.html"


def text_area(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows})
