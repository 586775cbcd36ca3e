from django import forms


class UploadForm(forms.Form):
    file = forms.FileField(
        allow_empty_file=True,
        label="Predictions",
        help_text="A CSV file; it may be zipped or gzipped.",
    )
    description = forms.CharField(
        max_length=500, required=False, help_text="A note for your team and the organizers."
    )
